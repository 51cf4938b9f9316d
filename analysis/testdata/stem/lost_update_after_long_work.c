// options: {"engine": "defuse", "checks": ["assert"]}
// The trace is too long for a formula, and the lost update gives no pair that the first run lacks.
#include <assert.h>
#include <pthread.h>

int finished, rows[2][400];

void *work(void *row) {
  for (int i = 0; i < 400; i++) ((int *)row)[i] = i;
  finished++;
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, rows[1]);
  work(rows[0]);
  pthread_join(thread, NULL);
  assert(finished == 2); // bug: assert
}
