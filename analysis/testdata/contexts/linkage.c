// options: {"from": ["check"], "engine": "prune", "without": ["reaching"]}
// A caller may have set any variable that it can name.
#include <assert.h>

static int limit = 10;
int level;

void check(void) {
  assert(limit == 10);
  assert(level != 123456); // bug: assert
}
