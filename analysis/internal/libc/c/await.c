/* Inputs and verification */
#include "library.h"

void __VERIFIER_atomic_begin(void), __VERIFIER_atomic_end(void), __heddle_assume(int holds);

/* Nidhugg's exchange, which happens only once the old value stands in some relation to an operand. */
int __VERIFIER_xchg_await_aint(int *object, int value, int relations, int operand) {
  enum { GREATER = 1, EQUAL = 2, LESS = 4, SIGNED = 8 };
  __VERIFIER_atomic_begin();
  int old = __atomic_exchange_n(object, value, __ATOMIC_SEQ_CST);
  bool less = relations & SIGNED ? old < operand : (unsigned)old < (unsigned)operand;
  __heddle_assume(relations & (old == operand ? EQUAL : less ? LESS : GREATER));
  __VERIFIER_atomic_end();
  return old;
}
