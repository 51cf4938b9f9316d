#include <pthread.h>
#include <stdlib.h>

void *use(void *counter) {
  *(int *)counter = 1;
  return NULL;
}

int main(void) {
  pthread_t thread;
  int *counter = malloc(sizeof *counter);
  pthread_create(&thread, NULL, use, counter);
  pthread_join(thread, NULL);
  free(counter);
}
