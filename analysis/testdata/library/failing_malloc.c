// options: {"failing_malloc": true}
#include <stdlib.h>
#include <string.h>

int main(void) {
  char *checked = malloc(4), *unchecked = strdup("a");
  if (checked) *checked = 0;
  return *unchecked; // bug: memory null pointer
}
