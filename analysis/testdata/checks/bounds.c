#include <heddle.h>
#include <stdlib.h>

int global[4]; // note: it is declared here

int main(void) {
  int local[4];                    // note: it is declared here
  int *heap = malloc(sizeof local); // note: main allocated it here
  int i = heddle_range("i", -1, 4);
  switch (heddle_int("which")) {
  case 1: global[i] = 1; break; // bug: memory out-of-bounds write of `global[i]`
  case 2: local[i] = 1; break;  // bug: memory out-of-bounds write of `local[i]`
  case 3: heap[i] = 1; break;   // bug: memory which has 16 bytes
  }
}
