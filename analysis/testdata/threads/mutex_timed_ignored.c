#include <pthread.h>
#include <time.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void *enter(void *unused) {
  struct timespec deadline = {time(NULL) + 1};
  pthread_mutex_timedlock(&lock, &deadline);
  pthread_mutex_unlock(&lock); // bug: api which it does not hold
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_create(&a, NULL, enter, NULL);
  pthread_create(&b, NULL, enter, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
}
