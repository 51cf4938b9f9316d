#include <pthread.h>

void *idle(void *unused) { return NULL; }

int main(void) {
  pthread_t a, b;
  pthread_create(&a, NULL, idle, NULL);
  pthread_create(&b, NULL, idle, NULL);
  pthread_join(a, NULL);
  pthread_join(a, NULL); // bug: api joined twice
  pthread_detach(b);
  pthread_join(b, NULL); // bug: api it is detached
  pthread_detach(b);     // bug: api detached twice
}
