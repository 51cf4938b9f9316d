#include <heddle.h>

int main(void) {
  int total = heddle_int("total"), count = heddle_int("count");
  if (count >= 0) return total / count; // bug: divide division by zero
  return total % count;                 // bug: divide the least integer by -1
}
