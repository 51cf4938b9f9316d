// options: {"from": ["work", "work"], "engine": "prune", "without": ["reaching"]}
// Main goes on changing the variable whose address it hands out.
#include <pthread.h>

int cells[3];

static void *work(void *argument) {
  cells[*(unsigned *)argument % 3]++; // bug: race
  return 0;
}

int main(void) {
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, work, &i);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
}
