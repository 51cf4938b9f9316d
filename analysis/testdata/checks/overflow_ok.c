// options: {"engine": "prune", "checks": ["overflow"]}
#include <heddle.h>

int main(void) {
  int low = heddle_range("low", 0, 2000000000), high = heddle_range("high", 0, 2000000000);
  int middle = low + (high - low) / 2;
  unsigned bit = 1u << heddle_range("shift", 0, 31);
  return middle + bit;
}
