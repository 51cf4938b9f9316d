// The waiter gets the lock only if it comes before the section.
#include <assert.h>
#include <pthread.h>

void __VERIFIER_atomic_begin(void), __VERIFIER_atomic_end(void);
pthread_mutex_t m;

void *waiter(void *arg) {
  pthread_mutex_lock(&m);
  assert(0); // bug: assert
  return 0;
}

int main(void) {
  pthread_t t;
  pthread_create(&t, 0, waiter, 0);
  __VERIFIER_atomic_begin();
  pthread_mutex_lock(&m);
  __VERIFIER_atomic_end();
}
