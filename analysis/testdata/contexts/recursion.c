// options: {"from": ["recursion.c:10", "recursion.c:10"], "engine": "prune", "without": ["reaching"]}
// A recursive call is not followed, so the depth there is unknown.
#include <pthread.h>

int deepest;

static void descend(int depth) {
  if (depth < 50) descend(depth + 1);

  if (depth == 37) deepest++; // bug: race
}

static void *work(void *unused) { descend(0); return 0; }

int main(void) {
  pthread_t a, b;
  pthread_create(&a, 0, work, 0);
  pthread_create(&b, 0, work, 0);
}
