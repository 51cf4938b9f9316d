// options: {"from": ["from-main.c:19", "work"], "engine": "prune", "without": ["reaching"]}
// One thread is main itself, which joins both the other and one that is left out.
#include <assert.h>
#include <pthread.h>

int done;
_Thread_local int calls;

static void *work(void *unused) {
  done = ++calls;
  return &done;
}

static void *rest(void *unused) { return 0; }

int main(void) {
  pthread_t worker, idler;
  pthread_create(&worker, 0, work, 0), pthread_create(&idler, 0, rest, 0);
  void *result = 0;
  pthread_join(idler, 0);
  pthread_join(worker, &result);
  assert(result == &done);
}
