// options: {"from": ["work", "work"], "engine": "prune", "without": ["reaching"]}
// An unknown function pointer is each function that it may be, and no other.
#include <heddle.h>
#include <pthread.h>

int hits, never;
static void hit(void) { hits++; } // bug: race
static void miss(void) {}
void unrelated(void) { never++; }
void (*action)(void) = miss, (*other)(void) = unrelated;

static void *work(void *unused) {
  if (action) action();
  return 0;
}

int main(void) {
  pthread_t a, b;
  if (heddle_int("mode")) action = hit;
  pthread_create(&a, 0, work, 0);
  pthread_create(&b, 0, work, 0);
}
