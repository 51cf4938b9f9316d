// options: {"from": ["work"], "engine": "prune", "without": ["reaching"]}
// Main may have freed the block by the time that the thread starts.
#include <pthread.h>
#include <stdlib.h>

static void *work(void *argument) {
  *(int *)argument = 1; // bug: memory use after free
  return 0;
}

int main(void) {
  pthread_t thread;
  int *block = malloc(sizeof *block);
  pthread_create(&thread, 0, work, block);
  free(block);
  pthread_join(thread, 0);
}
