// options: {"from": ["lock-kinds.c:13", "work"], "engine": "prune", "without": ["reaching"]}
// A recursive mutex stays recursive, and a semaphore that serves as a lock excludes.
#include <pthread.h>
#include <semaphore.h>

pthread_mutex_t lock;
sem_t turn;
int count, turns;

static void *work(void *unused) {
  pthread_mutex_lock(&lock);
  sem_wait(&turn);
  turns++;
  pthread_mutex_lock(&lock);
  count++;
  pthread_mutex_unlock(&lock);
  pthread_mutex_unlock(&lock);
  turns++;
  sem_post(&turn);
  return 0;
}

int main(void) {
  pthread_mutexattr_t recursive;
  pthread_mutexattr_init(&recursive);
  pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
  pthread_mutex_init(&lock, &recursive);
  sem_init(&turn, 0, 1);
  pthread_t a, b;
  pthread_create(&a, 0, work, 0);
  pthread_create(&b, 0, work, 0);
}
