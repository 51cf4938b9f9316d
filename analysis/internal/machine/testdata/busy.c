// Steps that write their objects many times over, by as much as their inputs say, and events in nested calls.
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

unsigned __VERIFIER_nondet_uint(void);
void __VERIFIER_assume(int);

struct __attribute__((packed)) straddler {
  char before[61];
  unsigned long long across_blocks;
  unsigned char *pointer;
};

atomic_uint turns, finished;
unsigned total, table[40];

static unsigned some(unsigned most) { return __VERIFIER_nondet_uint() % most; }

static unsigned scratch(unsigned seed) {
  unsigned char bytes[8];
  for (unsigned i = 0; i < 100; i++) bytes[i % 8] = seed + i;
  return bytes[seed % 8];
}

static unsigned nest(unsigned depth) { return depth ? nest(depth - 1) * 3 + depth : turns++; }

static void __VERIFIER_atomic_fill(unsigned seed) {
  for (unsigned i = 0; i < 8; i++) memset(table, seed + i, sizeof table);
  __VERIFIER_assume(seed % 4);
}

static void *work(void *unused) {
  struct straddler s = {0};
  unsigned char bytes[70];
  for (unsigned round = 0; round < 3; round++) {
    unsigned seed = nest(some(4));
    for (unsigned i = some(3) * 150; i > 0; i--) {
      bytes[i % 70] = seed + i;
      s.across_blocks = s.across_blocks * 0x10001000100013 + i;
    }
    for (unsigned i = some(5); i > 0; i--) memmove(s.before + i, s.before, 50 + scratch(seed + i) % 4), s.before[0] = seed;
    __VERIFIER_atomic_fill(some(64));
  }
  finished++;
  return unused;
}

static void alone(void) {
  for (unsigned i = some(3) * 100; i > 0; i--) table[i % 40] += total += i;
}

int main(void) {
  pthread_t threads[2];
  alone();
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, NULL);
  while (finished < 2) {}
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  alone();
}
