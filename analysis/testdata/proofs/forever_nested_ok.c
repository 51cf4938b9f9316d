// options: {"engine": "prune", "checks": ["assert"]}
// The outer loop comes round every 16 loop heads, and only after many others.
#include <assert.h>
#include <pthread.h>

int done;

void *idle(void *unused) {
  for (int i = 0; i < 2008; i++) {}
  for (;;)
    for (int i = 0; i < 14; i++) {}
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, idle, NULL);
  done = 1;
  assert(done);
}
