#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

_Atomic int ready;

void *announce(void *unused) {
  syscall(SYS_futex, &ready, FUTEX_WAKE_PRIVATE, 1);
  ready = 1;
  return NULL;
}

void *await(void *unused) {
  while (!ready) syscall(SYS_futex, &ready, FUTEX_WAIT_PRIVATE, 0, NULL); // bug: deadlock
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_create(&a, NULL, await, NULL);
  pthread_create(&b, NULL, announce, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
}
