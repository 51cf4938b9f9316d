// options: {"from": ["transfer", "transfer"], "engine": "prune", "without": ["reaching"]}
// Only one way for four pointers to alias is a deadlock.
#include <pthread.h>

struct account { pthread_mutex_t lock; int balance; };

void transfer(struct account *from, struct account *to) {
  if (from == to) return;
  pthread_mutex_lock(&from->lock);
  pthread_mutex_lock(&to->lock); // bug: deadlock
  from->balance--, to->balance++;
  pthread_mutex_unlock(&to->lock);
  pthread_mutex_unlock(&from->lock);
}
