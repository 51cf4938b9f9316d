#include <assert.h>

int count = 1;

int main(void) {
  int seen;
  __asm__("lock cmpxchg %1,%2" : "=a"(seen) : "r"(2), "m"(count), "0a"(1));
  assert(seen == 1 && count == 2);
}
