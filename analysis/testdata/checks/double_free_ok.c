#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

atomic_int references = 2;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void *release(void *block) {
  pthread_mutex_lock(&lock);
  if (--references == 0) free(block);
  pthread_mutex_unlock(&lock);
  return NULL;
}

int main(void) {
  pthread_t thread;
  void *block = malloc(8);
  pthread_create(&thread, NULL, release, block);
  release(block);
  pthread_join(thread, NULL);
}
