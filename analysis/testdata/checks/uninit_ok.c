#include <assert.h>
#include <stdlib.h>

struct flags { unsigned set : 1, unset : 7; int unused; };

int main(void) {
  struct flags *heap = malloc(sizeof *heap), *zeroed = calloc(1, sizeof *zeroed);
  heap->set = 1;
  struct flags copy = *heap;
  assert(copy.set && !zeroed->unused);
}
