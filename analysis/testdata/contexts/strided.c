// options: {"from": ["strided.c:12", "strided.c:12"], "engine": "prune", "without": ["reaching"]}
// Each thread is somewhere in a loop over its own share of an array whose length is an input.
#include <heddle.h>
#include <pthread.h>
#include <stdlib.h>

int length, *cells;

static void *work(void *argument) {
  int id = (long)argument;
  for (int i = id; i < length; i += 2)
    cells[i]++;
  return 0;
}

int main(void) {
  pthread_t threads[2];
  length = heddle_range("length", 1, 1000000);
  cells = calloc(length, sizeof *cells);
  for (long i = 0; i < 2; i++) pthread_create(&threads[i], 0, work, (void *)i);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
  free(cells);
}
