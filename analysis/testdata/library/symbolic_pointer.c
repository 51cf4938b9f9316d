#include <assert.h>
#include <heddle.h>

int a, b, table[40];
int *slots[] = {&a, &b, &table[7]};

int main(void) {
  *slots[heddle_range("slot", 0, 2)] = 1;
  table[heddle_range("index", 0, 39)] += 2;
  assert(a + b <= 1);
  assert(table[7] != 3); // bug: assert
}
