#define _GNU_SOURCE
#include <pthread.h>

pthread_mutex_t nested = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void *enter(void *unused) {
  pthread_mutex_lock(&nested); // bug: deadlock held when it exited
  pthread_mutex_lock(&nested);
  pthread_mutex_unlock(&nested);
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_create(&a, NULL, enter, NULL);
  pthread_create(&b, NULL, enter, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
}
