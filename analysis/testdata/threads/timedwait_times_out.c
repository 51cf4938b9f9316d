#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <time.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
int ready;

void *announce(void *unused) {
  pthread_mutex_lock(&lock);
  ready = 1;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&lock);
  return NULL;
}

void *await(void *unused) {
  pthread_mutex_lock(&lock);
  struct timespec deadline = {time(NULL) + 60};
  if (!ready && pthread_cond_timedwait(&changed, &lock, &deadline) == ETIMEDOUT) assert(time(NULL) >= deadline.tv_sec);
  assert(ready); // bug: assert
  pthread_mutex_unlock(&lock);
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_create(&a, NULL, await, NULL);
  pthread_create(&b, NULL, announce, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
}
