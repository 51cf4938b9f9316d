// options: {"checks": ["leak"]}
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

_Atomic(char *) cached;

void *fill(void *unused) {
  free(atomic_exchange(&cached, strdup("value")));
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, fill, NULL);
  fill(NULL);
  pthread_join(thread, NULL);
}
