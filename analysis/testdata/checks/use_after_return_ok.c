#include <pthread.h>

pthread_t thread;

void *use(void *argument) {
  return (void *)*(long *)argument;
}

void start(void) {
  long argument = 1;
  pthread_create(&thread, NULL, use, &argument);
  pthread_join(thread, NULL);
}

int main(void) {
  start();
}
