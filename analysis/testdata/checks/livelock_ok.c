#include <pthread.h>
#include <stdatomic.h>

atomic_int ready;

void *announce(void *unused) {
  ready = 1;
  return NULL;
}

int main(void) {
  pthread_t thread;
  ready = 0;
  pthread_create(&thread, NULL, announce, NULL);
  while (!ready) {}
  pthread_join(thread, NULL);
}
