#include <pthread.h>

enum { EQUAL = 2 };
int __VERIFIER_xchg_await_aint(_Atomic int *object, int value, int relations, int operand);
void __VERIFIER_assert(int holds);
_Atomic int turn;

void *second(void *unused) {
  __VERIFIER_assert(__VERIFIER_xchg_await_aint(&turn, 2, EQUAL, 1) == 1);
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, second, NULL);
  turn = 1;
  __VERIFIER_assert(turn == 1); // bug: assert
}
