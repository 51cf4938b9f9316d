// options: {"stub_unknown": true}
// assumes: `sensor` changes no memory, and can return any value
// assumes: `threshold` can start with any value
#include <assert.h>

int sensor(void), *find(void);
extern int threshold;

int main(void) {
  int reading = sensor();
  assert(reading != 1234 || threshold != 99); // bug: assert
  return *find();                             // bug: memory null pointer
}
