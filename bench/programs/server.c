// N threads take turns at a lock for ever.
#include <assert.h>
#include <pthread.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int inside, slot;

void *serve(void *stride) {
  for (;;) {
    pthread_mutex_lock(&lock);
    assert(++inside == 1 && slot < 16);
    slot = (slot + (long)stride) % 16;
    inside--;
    pthread_mutex_unlock(&lock);
  }
}

int main(void) {
  pthread_t threads[N];
  for (long i = 0; i < N; i++) pthread_create(&threads[i], NULL, serve, (void *)(i + 1));
  for (int i = 0; i < N; i++) pthread_join(threads[i], NULL);
}
