// options: {"from": ["touch_next", "touch_next"], "engine": "prune", "without": ["reaching"]}
// Pointers are chosen as they are read: two nodes may have the same successor.
#include <pthread.h>

struct node { pthread_mutex_t lock; struct node *next; int touched; };

void touch_next(struct node *n) {
  pthread_mutex_lock(&n->lock);
  if (n->next) n->next->touched++; // bug: race
  pthread_mutex_unlock(&n->lock);
}
