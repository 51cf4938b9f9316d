#include <heddle.h>

int main(void) {
  int total = heddle_int("total"), count = heddle_int("count");
  if (count > 0) return total / count;
  return count < -1 ? total % count : 0;
}
