// If a freed local stayed in the fingerprint, a 1 and then a 2 would look like a 2 and then a 1.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

int __VERIFIER_nondet_int(void);

atomic_int zero;

void *idle(void *unused) { return NULL; }

static int use(int value, int last) {
  char bytes[8];
  bytes[zero] = value;
  int at = zero;
  if (last) {
    assert(bytes[at] == 2); // bug: assert
    return 0;
  }
  if (__VERIFIER_nondet_int()) return 3 - bytes[at];
  for (int i = 0; i < 3000; i++) bytes[at] = i;
  return 0;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, idle, NULL);
  int first = 1;
  if (__VERIFIER_nondet_int()) {
    first = 2;
    if (__VERIFIER_nondet_int()) return 0;
  }
  int second = use(first, 0);
  if (second) use(second, 1);
}
