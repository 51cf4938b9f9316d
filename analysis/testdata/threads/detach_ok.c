#include <assert.h>
#include <pthread.h>
#include <semaphore.h>

sem_t done;
int result;

void *work(void *unused) {
  result = 7;
  sem_post(&done);
  pthread_exit(NULL);
}

int main(void) {
  pthread_t t;
  pthread_attr_t attributes;
  size_t size;
  sem_init(&done, 0, 0);
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, 1 << 20);
  pthread_attr_getstacksize(&attributes, &size);
  pthread_create(&t, &attributes, work, NULL);
  sem_wait(&done);
  assert(result == 7 && size == 1 << 20 && !pthread_equal(t, pthread_self()));
}
