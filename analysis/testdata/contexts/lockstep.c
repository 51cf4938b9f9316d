// options: {"from": ["lockstep.c:13", "lockstep.c:13"], "engine": "prune", "without": ["reaching"]}
// Threads that a barrier keeps in step start in the same lap, so they use the same half.
#include <heddle.h>
#include <pthread.h>

pthread_barrier_t barrier;
int laps, halves[2][2];

static void *work(void *argument) {
  int id = (long)argument;
  for (int lap = 0; lap < laps; lap++) {
    pthread_barrier_wait(&barrier);
    halves[lap & 1][id] = halves[!(lap & 1)][!id];
  }
  return 0;
}

int main(void) {
  pthread_t threads[2];
  laps = heddle_range("laps", 1, 3);
  pthread_barrier_init(&barrier, 0, 2);
  for (long i = 0; i < 2; i++) pthread_create(&threads[i], 0, work, (void *)i);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
}
