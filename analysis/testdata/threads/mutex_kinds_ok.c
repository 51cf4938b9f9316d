#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>

pthread_mutex_t nested = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, checked;
int count;

void *add(void *unused) {
  pthread_mutex_lock(&nested);
  assert(pthread_mutex_trylock(&nested) == 0);
  pthread_mutex_unlock(&nested);
  count++;
  pthread_mutex_unlock(&nested);
  assert(pthread_mutex_unlock(&checked) == EPERM);
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_mutexattr_t kind;
  int type;
  pthread_mutexattr_init(&kind);
  assert(pthread_mutexattr_settype(&kind, 9) == EINVAL);
  pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK);
  pthread_mutexattr_gettype(&kind, &type);
  assert(type == PTHREAD_MUTEX_ERRORCHECK);
  pthread_mutex_init(&checked, &kind);
  pthread_mutex_lock(&checked);
  assert(pthread_mutex_lock(&checked) == EDEADLK && pthread_mutex_trylock(&checked) == EBUSY);
  pthread_create(&a, NULL, add, NULL);
  pthread_create(&b, NULL, add, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
  assert(count == 2);
}
