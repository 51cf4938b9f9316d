// options: {"args": ["-v"], "symbolic_args": [3]}
#include <assert.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  assert(argc == 3 && strcmp(argv[1], "-v") == 0 && strlen(argv[2]) <= 3);
  assert(atoi(argv[2]) != 742); // bug: assert
}
