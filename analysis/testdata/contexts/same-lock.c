// options: {"from": ["same-lock.c:11", "same-lock.c:19"], "engine": "prune", "without": ["reaching"]}
// Both threads are given one node, so the first cannot get in while the second is inside.
#include <heddle.h>
#include <pthread.h>

struct node { pthread_mutex_t lock; int data; } nodes[3];
int chosen, visits;

static void visit(struct node *a, int laps) {
  for (int lap = 0; lap < laps; lap++) {
    pthread_mutex_lock(&a->lock);
    visits++;
    pthread_mutex_unlock(&a->lock);
  }
}

static void occupy(struct node *b) {
  pthread_mutex_lock(&b->lock);
  visits++;
  pthread_mutex_unlock(&b->lock);
}

static void *first(void *unused) { visit(&nodes[chosen], 2); return 0; }
static void *second(void *unused) { occupy(&nodes[chosen]); return 0; }

int main(void) {
  pthread_t a, b;
  chosen = heddle_range("chosen", 0, 2);
  pthread_create(&a, 0, first, 0);
  pthread_create(&b, 0, second, 0);
  pthread_join(a, 0);
  pthread_join(b, 0);
}
