#include <pthread.h>
#include <stdatomic.h>

int value;
_Atomic(int *) published;

void *publish(void *unused) {
  published = &value;
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, publish, NULL);
  int *seen = published;
  return *seen; // bug: memory null pointer dereference in a read of `*seen`
}
