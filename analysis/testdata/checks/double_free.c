#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

atomic_int references = 2;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void *release(void *block) {
  references--;
  pthread_mutex_lock(&lock);
  if (references == 0) free(block); // bug: memory double free
  pthread_mutex_unlock(&lock);
  return NULL;
}

int main(void) {
  pthread_t thread;
  void *block = malloc(8); // note: main allocated it here
  pthread_create(&thread, NULL, release, block);
  release(block);
  pthread_join(thread, NULL);
}
