#include <pthread.h>
#include <stdatomic.h>

struct gate { int unused; atomic_int open; } gate, *current = &gate;

void *pass(void *unused) {
  while (!current->open) {} // bug: livelock spins on `gate.open`
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, pass, NULL);
  pthread_join(thread, NULL);
}
