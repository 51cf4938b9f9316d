// options: {"checks": ["assert"]}
// The waiter gets through only before a plain write takes the permit away.
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>

sem_t s;

void *waiter(void *arg) {
  sem_wait(&s);
  assert(0); // bug: assert
  return 0;
}

int main(void) {
  pthread_t t;
  sem_init(&s, 0, 1);
  pthread_create(&t, 0, waiter, 0);
  sem_init(&s, 0, 0);
}
