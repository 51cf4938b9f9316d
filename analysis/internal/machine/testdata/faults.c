// The input picks a fault. With any larger one, the program has none.
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>

int __VERIFIER_nondet_int(void);

int table[4], neighbour[4], *kept;
const int fixed[2] = {1, 2};
char odd[7];

static int load(const int *from, int at) { return from[at]; }
static void store(int *to, int at, int value) { to[at] = value; }
static int divide(int a, int b) { return a / b; }
static void keep(int *pointer) { kept = pointer; }

static void keep_local(void) {
  int local = 1;
  keep(&local);
  store(kept, 0, 2);
}

int main(void) {
  int local[4] = {0}, *block = malloc(2 * sizeof(int));
  store(block, 0, 1);
  for (int i = 0; i < 4; i++) {
    store(table, i, divide(load(local, i), -1 - i));
    keep(neighbour);
  }
  switch (__VERIFIER_nondet_int()) {
  case 0: return load(table, 4);
  case 1: return load(local, -1);
  case 2: store(local, 4, 0); break;
  case 3: return load((int *)odd, 1);
  case 4: store((int *)odd, 1, 0); break;
  case 5: store((int *)fixed, 0, 1); break;
  case 6: free(block); return load(block, 0);
  case 7: keep_local(); store(kept, 0, 2); break;
  case 8: if (load(block, 1)) table[0] = 1; break;
  case 9: return load(NULL, 0);
  case 10: return divide(1, table[0]);
  case 11: return divide(INT_MIN, table[0] - 1);
  case 12: return load(table, ((intptr_t)neighbour - (intptr_t)table) / (int)sizeof(int));
  case 13: keep(table + ((intptr_t)neighbour - (intptr_t)table) / (int)sizeof(int)); return load(kept, 0);
  }
  free(block);
}
