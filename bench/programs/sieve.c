// One thread counts the primes below a million, N times: all of the time goes to concrete code.
#include <assert.h>

static char composite[1000000];

int main(void) {
  for (int round = 0; round < N; round++) {
    int primes = 0;
    for (int i = 0; i < 1000000; i++) composite[i] = 0;
    for (int i = 2; i < 1000000; i++) {
      if (composite[i]) continue;
      primes++;
      for (int multiple = 2 * i; multiple < 1000000; multiple += i) composite[multiple] = 1;
    }
    assert(primes == 78498);
  }
}
