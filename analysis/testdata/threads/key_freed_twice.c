#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

pthread_key_t key;
_Atomic int destroyed;

void destroy(void *value) {
  assert(pthread_getspecific(key) == NULL);
  free(value); // bug: memory double free
  destroyed++;
}

void *use(void *unused) {
  int *own = malloc(sizeof *own);
  assert(pthread_getspecific(key) == NULL);
  pthread_setspecific(key, own);
  assert(pthread_getspecific(key) == own);
  free(own);
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_key_create(&key, destroy);
  pthread_create(&a, NULL, use, NULL);
  pthread_create(&b, NULL, use, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
}
