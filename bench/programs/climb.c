// Two threads each make N increments that can overwrite the other's. Nearly every schedule ends in
// another state, and all are safe for one reason.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

atomic_int height;

void *climb(void *step) {
  for (int i = 0; i < N; i++) height = height + (long)step;
  assert(height > 0);
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_create(&a, NULL, climb, (void *)1);
  pthread_create(&b, NULL, climb, (void *)1000);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
}
