// options: {"from": ["work", "work"], "engine": "prune", "without": ["reaching"]}
// Threads from one loop get different arguments, however many there are.
#include <heddle.h>
#include <pthread.h>

struct job { int id, sum; } jobs[16];
int cells[16];

static void *work(void *argument) {
  struct job *job = argument;
  cells[job->id] = ++job->sum;
  return 0;
}

int main(void) {
  pthread_t threads[16];
  int count = heddle_range("count", 1, 3);
  for (int i = 0; i < count; i++) {
    jobs[i].id = i;
    pthread_create(&threads[i], 0, work, &jobs[i]);
  }
  for (int i = 0; i < count; i++) pthread_join(threads[i], 0);
  for (int i = 0; i < count; i++) jobs[i].id = -1;
}
