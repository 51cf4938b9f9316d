// options: {"engine": "prune", "checks": ["overflow"]}
#include <heddle.h>

int main(void) {
  int low = heddle_range("low", 0, 2000000000), high = heddle_range("high", 0, 2000000000);
  int middle = (low + high) / 2;                    // bug: overflow signed overflow in an addition
  unsigned bit = 1u << heddle_range("shift", 0, 32); // bug: overflow a shift
  return middle ^ bit;
}
