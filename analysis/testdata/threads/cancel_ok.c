#include <assert.h>
#include <pthread.h>
#include <semaphore.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t never = PTHREAD_COND_INITIALIZER;
sem_t empty;
int handled;

void release(void *mutex) {
  assert(handled++ == 1);
  pthread_mutex_unlock(mutex);
}

void first(void *unused) { assert(handled++ == 0); }

void *await(void *unused) {
  pthread_mutex_lock(&lock);
  sem_init(&empty, 0, 0);
  pthread_cleanup_push(release, &lock);
  pthread_cleanup_push(first, NULL);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
  pthread_testcancel();
  pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
  sem_wait(&empty);
  pthread_cleanup_pop(0);
  pthread_cleanup_pop(0);
  return NULL;
}

int main(void) {
  pthread_t t;
  void *result;
  pthread_create(&t, NULL, await, NULL);
  pthread_cancel(t);
  pthread_join(t, &result);
  assert(result == PTHREAD_CANCELED);
  pthread_mutex_lock(&lock);
  assert(handled == 2);
}
