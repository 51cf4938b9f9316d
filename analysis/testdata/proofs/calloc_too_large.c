// options: {"checks": ["memory"]}
#include <stdlib.h>

int main(void) {
  char *block = calloc(-1, -1);
  *block = 1; // bug: memory null
}
