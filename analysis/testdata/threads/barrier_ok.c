#include <assert.h>
#include <pthread.h>

pthread_barrier_t met;
int slots[2];
_Atomic int next, serial;

void *work(void *unused) {
  int me = next++;
  for (int round = 1; round <= 2; round++) {
    slots[me] = round;
    serial += pthread_barrier_wait(&met) == PTHREAD_BARRIER_SERIAL_THREAD;
    assert(slots[!me] == round);
    pthread_barrier_wait(&met);
  }
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_barrier_init(&met, NULL, 2);
  pthread_create(&a, NULL, work, NULL);
  pthread_create(&b, NULL, work, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
  assert(serial == 2 && pthread_barrier_destroy(&met) == 0);
}
