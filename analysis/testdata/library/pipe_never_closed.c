// options: {"engine": "prune"}
#include <pthread.h>
#include <unistd.h>

int ends[2];

void *produce(void *unused) {
  write(ends[1], "a", 1);
  return NULL;
}

int main(void) {
  pthread_t thread;
  pipe(ends);
  pthread_create(&thread, NULL, produce, NULL);
  for (char c; read(ends[0], &c, 1) == 1;) {} // bug: deadlock
}
