// options: {"from": ["either-lock.c:11", "either-lock.c:20"], "engine": "prune", "without": ["reaching"]}
// The threads may be given one node or two, and each case has a bug that the other lacks.
#include <assert.h>
#include <heddle.h>
#include <pthread.h>

struct node { pthread_mutex_t lock; _Atomic int data; } nodes[3];
int visits;

static void visit(struct node *a) {
  a->data = 0;
  pthread_mutex_lock(&a->lock);
  visits++; // bug: race
  assert(!a->data); // bug: assert
  pthread_mutex_unlock(&a->lock);
}

static void occupy(struct node *b) {
  pthread_mutex_lock(&b->lock);
  visits++;
  b->data = 1;
  pthread_mutex_unlock(&b->lock);
}

static void *first(void *unused) { visit(&nodes[heddle_range("i", 0, 2)]); return 0; }
static void *second(void *unused) { occupy(&nodes[heddle_range("k", 0, 2)]); return 0; }

int main(void) {
  pthread_t a, b;
  pthread_create(&a, 0, first, 0);
  pthread_create(&b, 0, second, 0);
  pthread_join(a, 0);
  pthread_join(b, 0);
}
