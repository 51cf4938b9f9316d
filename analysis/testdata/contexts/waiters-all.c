// options: {"from": ["waiters-all.c:11:waiting", "waiters-all.c:11:waiting", "open_up"], "engine": "prune", "without": ["reaching"]}
// Two threads start out asleep, and a broadcast wakes both.
#include <pthread.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t opened = PTHREAD_COND_INITIALIZER;
int is_open;

void pass(void) {
  pthread_mutex_lock(&lock);
  while (!is_open) pthread_cond_wait(&opened, &lock);
  pthread_mutex_unlock(&lock);
}

void open_up(void) {
  pthread_mutex_lock(&lock);
  is_open = 1;
  pthread_cond_broadcast(&opened);
  pthread_mutex_unlock(&lock);
}
