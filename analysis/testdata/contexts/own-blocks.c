// options: {"from": ["left", "right"], "engine": "prune", "without": ["reaching"]}
// Neither pointer is known, but they cannot be the same.
#include <heddle.h>
#include <pthread.h>

int a, b, c, d, *mine = &a, *yours = &c;

static void *left(void *unused) { if (mine) *mine = 1; return 0; }
static void *right(void *unused) { if (yours) *yours = 2; return 0; }

int main(void) {
  if (heddle_int("mode")) mine = &b, yours = &d;
  pthread_t t, u;
  pthread_create(&t, 0, left, 0);
  pthread_create(&u, 0, right, 0);
}
