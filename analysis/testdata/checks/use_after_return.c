// options: {"checks": ["memory"]}
#include <pthread.h>

pthread_t thread;

void *use(void *argument) {
  return (void *)*(long *)argument; // bug: memory use after return
}

void start(void) {
  long argument = 1; // note: it is declared here
  pthread_create(&thread, NULL, use, &argument);
} // note: main's call ended its life here

int main(void) {
  start();
  pthread_join(thread, NULL);
}
