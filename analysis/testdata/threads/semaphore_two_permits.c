#include <pthread.h>
#include <semaphore.h>

sem_t slots;
int owner;

void *enter(void *unused) {
  sem_wait(&slots);
  owner = 1; // bug: race
  sem_post(&slots);
  return NULL;
}

int main(void) {
  pthread_t a, b;
  sem_init(&slots, 0, 2);
  pthread_create(&a, NULL, enter, NULL);
  pthread_create(&b, NULL, enter, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
}
