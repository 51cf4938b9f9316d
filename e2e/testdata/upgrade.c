// Each reader waits to write, and so for the other to stop reading.
#include <pthread.h>
#include <semaphore.h>
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
pthread_barrier_t start; sem_t slots;
void *upgrade(void *arg) {
  sem_wait(&slots);
  pthread_rwlock_rdlock(&table);
  pthread_barrier_wait(&start);
  sem_post(&slots);
  pthread_rwlock_wrlock(&table);
  return arg;
}
int main(void) {
  pthread_t a, b;
  sem_init(&slots, 0, 2);
  pthread_barrier_init(&start, 0, 2);
  pthread_create(&a, 0, upgrade, 0);
  pthread_create(&b, 0, upgrade, 0);
  pthread_join(a, 0);
}
