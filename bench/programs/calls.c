// Concrete code that is nearly all calls: the ways to climb N stairs, one or two at a time.
#include <assert.h>

static long ways(int stairs) { return stairs < 2 ? 1 : ways(stairs - 1) + ways(stairs - 2); }

int main(void) {
  long below = 1, here = 1;
  for (int stair = 2; stair <= N; stair++) {
    here += below;
    below = here - below;
  }
  assert(ways(N) == here);
}
