// N threads each add to a counter under a lock, ROUNDS times.
#include <assert.h>
#include <pthread.h>

#ifndef ROUNDS
#define ROUNDS 1
#endif

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int total;

void *add(void *amount) {
  for (int round = 0; round < ROUNDS; round++) {
    pthread_mutex_lock(&lock);
    total += (long)amount;
    pthread_mutex_unlock(&lock);
  }
  return NULL;
}

int main(void) {
  pthread_t threads[N];
  for (long i = 0; i < N; i++) pthread_create(&threads[i], NULL, add, (void *)(i + 1));
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
  assert(total == ROUNDS * N * (N + 1) / 2);
}
