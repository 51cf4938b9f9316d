#include <pthread.h>
#include <sched.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int ready;

void *await(void *unused) {
  pthread_mutex_lock(&lock);
  while (!ready) {
    pthread_mutex_unlock(&lock);
    sched_yield();
    pthread_mutex_lock(&lock); // bug: livelock `ready`
  }
  pthread_mutex_unlock(&lock);
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_create(&a, NULL, await, NULL);
  pthread_create(&b, NULL, await, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
}
