// options: {"engine": "prune", "checks": ["race", "memory"], "all": false}
#include <heddle.h>
#include <pthread.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_t threads[10000];
int total, seen[8];

void add(int *to, int amount) {
  pthread_mutex_lock(&lock);
  *to += amount; // bug: memory out-of-bounds
  pthread_mutex_unlock(&lock);
}

void *work(void *unused) {
  int amount = heddle_int("amount");
  add(&total, amount);
  if (amount >= 0 && amount <= 8) add(&seen[amount], 1);
  return NULL;
}

int main(void) {
  total = 1;
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, NULL);
}
