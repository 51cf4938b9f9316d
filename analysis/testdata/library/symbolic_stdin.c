// options: {"symbolic_stdin": 3}
#include <assert.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  char line[8];
  assert(fgets(line, sizeof line, stdin) && strlen(line) <= 3);
  assert(strcmp(line, "go\n") != 0); // bug: assert
}
