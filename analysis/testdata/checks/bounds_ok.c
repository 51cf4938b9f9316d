#include <heddle.h>
#include <stdlib.h>

int global[4];

int main(void) {
  int local[4];
  int *heap = malloc(sizeof local);
  int i = heddle_range("i", 0, 3);
  switch (heddle_int("which")) {
  case 1: global[i] = 1; break;
  case 2: local[i] = 1; break;
  case 3: heap[i] = 1; break;
  }
}
