/* Every access holds the lock, so there is no data race; only the order of the sections is wrong. */
// options: {"engine": "selective"}
#include <pthread.h>
#include <stdlib.h>
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int expired;
char *token, first;
void *sweep(void *unused) {
  pthread_mutex_lock(&lock);
  if (expired)
    free(token);
  pthread_mutex_unlock(&lock);
  return 0;
}
void *expire(void *unused) {
  pthread_mutex_lock(&lock);
  expired = 1;
  pthread_mutex_unlock(&lock);
  return 0;
}
void *inspect(void *unused) {
  pthread_mutex_lock(&lock);
  first = token[0]; // bug: memory use after free
  pthread_mutex_unlock(&lock);
  return 0;
}
int main(void) {
  void *(*routines[])(void *) = {sweep, expire, inspect};
  pthread_t threads[3];
  token = calloc(8, 1);
  for (int i = 0; i < 3; i++)
    pthread_create(&threads[i], 0, routines[i], 0);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], 0);
}
