// A producer hands N items to a consumer through a ring of three slots.
#include <assert.h>
#include <pthread.h>

enum { SLOTS = 3 };

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
int ring[SLOTS], used;

void *produce(void *unused) {
  for (int item = 0; item < N; item++) {
    pthread_mutex_lock(&lock);
    while (used == SLOTS) pthread_cond_wait(&changed, &lock);
    ring[item % SLOTS] = item;
    used++;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
  }
  return NULL;
}

int main(void) {
  pthread_t producer;
  pthread_create(&producer, NULL, produce, NULL);
  for (int item = 0; item < N; item++) {
    pthread_mutex_lock(&lock);
    while (used == 0) pthread_cond_wait(&changed, &lock);
    assert(ring[item % SLOTS] == item);
    used--;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
  }
  pthread_join(producer, NULL);
}
