#include <heddle.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b) { return 1; }

int main(void) {
  char small[4] = "abc", unended[2] = {'a', 'b'};
  switch (heddle_int("which")) {
  case 1: strcpy(small, "four"); break;           // bug: memory out-of-bounds write
  case 2: strcat(small, "d"); break;              // bug: memory out-of-bounds write
  case 3: sprintf(small, "%d", 1000); break;      // bug: memory out-of-bounds write
  case 4: sscanf("longer", "%s", small); break;   // bug: memory out-of-bounds write
  case 5: puts(unended); break;                   // bug: memory out-of-bounds read
  case 6: qsort(small, 5, 1, compare); break;     // bug: memory out-of-bounds read
  case 7: return strchr(unended, 'c') != NULL;    // bug: memory out-of-bounds read
  case 8: snprintf(small, sizeof small, "%d", 1000); break;
  }
}
