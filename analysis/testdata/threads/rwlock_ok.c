#include <assert.h>
#include <errno.h>
#include <pthread.h>

pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
int low, high;

void *check(void *unused) {
  pthread_rwlock_rdlock(&lock);
  assert(low == high);
  pthread_rwlock_unlock(&lock);
  return NULL;
}

void *bump(void *unused) {
  pthread_rwlock_wrlock(&lock);
  assert(pthread_rwlock_tryrdlock(&lock) == EBUSY && pthread_rwlock_wrlock(&lock) == EDEADLK);
  low++, high++;
  pthread_rwlock_unlock(&lock);
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_create(&a, NULL, check, NULL);
  pthread_create(&b, NULL, bump, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
}
