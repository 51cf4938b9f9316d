#include <stdint.h>
#include <stdlib.h>

int main(void) {
  char *inside = (char *)malloc(8) + 2;
  uintptr_t tagged = (uintptr_t)realloc(NULL, 8) | 1;
  free(NULL);
  free(malloc(0));
  free(inside - 2);
  free((void *)(tagged & ~(uintptr_t)1));
}
