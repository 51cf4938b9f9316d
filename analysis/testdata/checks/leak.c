// options: {"checks": ["leak"]}
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

_Atomic(char *) cached;

void *fill(void *unused) {
  if (!cached) cached = strdup("value"); // bug: leak a block of 6 bytes
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, fill, NULL);
  fill(NULL);
  pthread_join(thread, NULL);
}
