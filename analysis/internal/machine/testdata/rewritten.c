// One way through a step writes a local over and over and then frees it. The other only frees it.
#include <pthread.h>
#include <stdatomic.h>

unsigned __VERIFIER_nondet_uint(void);

atomic_int at;

static void *work(void *unused) {
  char bytes[8];
  bytes[at] = 1;
  int index = at;
  for (int i = __VERIFIER_nondet_uint() % 2 * 100; i > 0; i--) bytes[index] = i;
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  pthread_exit(NULL);
}
