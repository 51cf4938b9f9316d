#include <assert.h>
#include <pthread.h>
#include <unistd.h>

int done;

void tidy(void *unused) {
  usleep(1);
  done = 1;
}

void *leave(void *unused) {
  pthread_cleanup_push(tidy, NULL);
  pthread_exit(NULL);
  pthread_cleanup_pop(0);
}

int main(void) {
  pthread_t t;
  pthread_create(&t, NULL, leave, NULL);
  pthread_cancel(t);
  pthread_join(t, NULL);
  assert(done);
}
