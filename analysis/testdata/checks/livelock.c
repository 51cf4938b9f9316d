#include <pthread.h>
#include <stdatomic.h>

atomic_int ready;

void *announce(void *unused) {
  ready = 1;
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, announce, NULL);
  ready = 0;
  while (!ready) {} // bug: livelock
  pthread_join(thread, NULL);
}
