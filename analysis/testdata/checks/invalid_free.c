#include <heddle.h>
#include <stdlib.h>

int main(void) {
  char local[8];          // note: it is declared here
  char *block = malloc(8); // note: main allocated it here
  switch (heddle_int("which")) {
  case 1: free(local); break;                 // bug: memory which is not on the heap
  case 2: free(block + 2); break;             // bug: memory the pointer is 2 bytes into
  case 3: free((void *)12); break;            // bug: memory was not allocated
  case 4: block = realloc(local, 16); break;  // bug: memory invalid free
  }
  free(block); // note: main freed it here
  free(block); // bug: memory double free
}
