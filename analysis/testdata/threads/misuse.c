#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

int main(void) {
  pthread_mutex_t lock, *fresh = malloc(sizeof *fresh);
  pthread_cond_t changed;
  sem_t slots;
  pthread_mutex_init(&lock, NULL);
  pthread_mutex_init(&lock, NULL); // bug: api initialized twice
  pthread_mutex_lock(&lock);
  pthread_mutex_destroy(&lock); // bug: api while it is locked
  pthread_mutex_unlock(&lock);
  pthread_mutex_destroy(&lock);
  pthread_mutex_lock(&lock);   // bug: api after it was destroyed
  pthread_mutex_lock(fresh); // bug: api before it is initialized
  pthread_cond_init(&changed, NULL);
  pthread_cond_destroy(&changed);
  pthread_cond_destroy(&changed); // bug: api destroyed twice
  sem_init(&slots, 0, 0);
  sem_destroy(&slots);
  sem_wait(&slots); // bug: api after it was destroyed
}
