// options: {"from": ["add", "add"], "engine": "prune", "without": ["reaching"]}
// Without its caller, a thread ends when its function returns.
#include <pthread.h>

int total, deposits;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int add(int amount) {
  pthread_mutex_lock(&lock);
  int after = total += amount;
  pthread_mutex_unlock(&lock);
  return after;
}

void deposit(int amount) {
  if (add(amount) == 77) deposits++;
}
