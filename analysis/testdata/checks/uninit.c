#include <heddle.h>
#include <stdio.h>
#include <stdlib.h>

struct pair { int first, second; };

int main(void) {
  int local;                                // note: it is made here
  struct pair *heap = malloc(sizeof *heap); // note: it is made here
  heap->first = 0;
  struct pair copy = *heap;
  if (heddle_int("sets")) local = 1;
  if (local == 1) puts("one"); // bug: uninit from `local`
  printf("%d\n", copy.second); // bug: uninit from `*heap`
}
