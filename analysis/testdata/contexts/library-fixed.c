// options: {"library": ["credit", "debit", "balance_of"], "engine": "prune", "without": ["reaching"]}
// A library with no main. The arguments of two calls may be one account.
#include <pthread.h>

struct account { pthread_mutex_t lock; long balance; };

void credit(struct account *a, long amount) {
  pthread_mutex_lock(&a->lock);
  a->balance += amount;
  pthread_mutex_unlock(&a->lock);
}

int debit(struct account *a, long amount) {
  pthread_mutex_lock(&a->lock);
  int enough = a->balance >= amount;
  if (enough) a->balance -= amount;
  pthread_mutex_unlock(&a->lock);
  return enough;
}

long balance_of(struct account *a) {
  pthread_mutex_lock(&a->lock);
  long balance = a->balance;
  pthread_mutex_unlock(&a->lock);
  return balance;
}
