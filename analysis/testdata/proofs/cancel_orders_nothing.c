// options: {"checks": ["race"]}
#include <heddle.h>
#include <pthread.h>
#include <semaphore.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
sem_t never;
int state, saved;

void save(void *unused) {
  pthread_mutex_lock(&lock);
  saved = state; // bug: race
  pthread_mutex_unlock(&lock);
}

void *await(void *unused) {
  pthread_cleanup_push(save, NULL);
  sem_wait(&never);
  pthread_cleanup_pop(0);
  return NULL;
}

int main(void) {
  pthread_t t;
  pthread_create(&t, NULL, await, NULL);
  if (!heddle_range("careless", 0, 1)) {
    pthread_mutex_lock(&lock);
    state = 1;
    pthread_mutex_unlock(&lock);
  } else {
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    state = 1;
  }
  pthread_cancel(t);
  pthread_join(t, NULL);
}
