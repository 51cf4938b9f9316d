// options: {"checks": ["memory"]}
#include <pthread.h>
#include <stdlib.h>

void *use(void *counter) {
  *(int *)counter = 1; // bug: memory use after free
  return NULL;
}

int main(void) {
  pthread_t thread;
  int *counter = malloc(sizeof *counter); // note: main allocated it here
  pthread_create(&thread, NULL, use, counter);
  free(counter); // note: main freed it here
  pthread_join(thread, NULL);
}
