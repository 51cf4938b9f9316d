#include <assert.h>
#include <pthread.h>

pthread_once_t once = PTHREAD_ONCE_INIT;
int made;

void *use(void *unused);
void make(void) { use(NULL); }

void *use(void *unused) {
  pthread_once(&once, make); // bug: deadlock
  assert(made == 1);
  return NULL;
}

int main(void) { use(NULL); }
