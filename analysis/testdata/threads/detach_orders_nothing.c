#include <pthread.h>

int result;

void *work(void *unused) {
  result = 7;
  return NULL;
}

int main(void) {
  pthread_t t;
  pthread_create(&t, NULL, work, NULL);
  pthread_detach(t);
  return result; // bug: race
}
