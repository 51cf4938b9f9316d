// options: {"checks": ["assert"]}
// assumes: no invalid memory access
#include <assert.h>
#include <stddef.h>

int main(void) {
  int *volatile pointer = NULL;
  *pointer = 1;
  assert(0);
}
