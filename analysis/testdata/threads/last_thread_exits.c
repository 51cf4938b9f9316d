#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

int finished;

void check(void) {
  assert(finished == 2);
  assert(!"the handler runs"); // bug: assert
}

void *work(void *again) {
  pthread_t t;
  finished++;
  if (again) pthread_create(&t, NULL, work, NULL);
  return NULL;
}

int main(void) {
  pthread_t t;
  atexit(check);
  pthread_create(&t, NULL, work, &finished);
  pthread_exit(NULL);
}
