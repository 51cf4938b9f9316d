// options: {"from": ["deep-loop.c:18", "deep-loop.c:18"], "engine": "prune", "without": ["reaching"]}
// A parallel loop behind more set-up than any search gets through.
#include <heddle.h>
#include <pthread.h>

#define WORKERS 2
#define SHARE 2

unsigned key, samples[WORKERS * SHARE];
int spikes;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *scan(void *argument) {
  int first = (long)argument * SHARE;
  for (int i = first; i < first + SHARE; i++) {
    // Each thread starts in some lap of this loop.

    if ((samples[i] ^= key) != 0xdeadbeef) continue;
    spikes++; // bug: race
  }
  return 0;
}

int main(void) {
  key = heddle_int("seed");
  for (unsigned long round = 0; round < 40000000000; round++) {
    key = key & 1 ? 3 * key + 1 : key / 2;
    samples[round % (WORKERS * SHARE)] += key;
  }
  pthread_t threads[WORKERS];
  for (long i = 0; i < WORKERS; i++) pthread_create(&threads[i], 0, scan, (void *)i);
  for (int i = 0; i < WORKERS; i++) pthread_join(threads[i], 0);
}
