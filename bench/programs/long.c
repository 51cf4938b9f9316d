// One long execution: two threads each make N updates to data of their own, under locks of their own.
#include <assert.h>
#include <pthread.h>

struct tally {
  pthread_mutex_t lock;
  long slots[64];
} tallies[2];

void *count(void *own) {
  struct tally *tally = own;
  for (long i = 0; i < N; i++) {
    pthread_mutex_lock(&tally->lock);
    tally->slots[i % 64] += i;
    pthread_mutex_unlock(&tally->lock);
  }
  return NULL;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, NULL, count, &tallies[0]);
  count(&tallies[1]);
  pthread_join(other, NULL);
  assert(tallies[0].slots[1] == tallies[1].slots[1]);
}
