// options: {"checks": ["race"]}
#include <pthread.h>

pthread_mutex_t lock;
int count;

void *add(void *unused) {
  pthread_mutex_lock(&lock);
  count = 1;
  pthread_mutex_unlock(&lock);
  return NULL;
}

int main(void) {
  pthread_t t;
  pthread_mutex_lock(&lock);
  pthread_mutex_init(&lock, NULL);
  pthread_create(&t, NULL, add, NULL);
  count = 2; // bug: race
}
