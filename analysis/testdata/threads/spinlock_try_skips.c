#include <assert.h>
#include <pthread.h>

pthread_spinlock_t lock;
int count;

void *add(void *unused) {
  if (pthread_spin_trylock(&lock) == 0) {
    count++;
    pthread_spin_unlock(&lock);
  }
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_spin_init(&lock, 0);
  pthread_create(&a, NULL, add, NULL);
  pthread_create(&b, NULL, add, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
  assert(count == 2); // bug: assert
}
