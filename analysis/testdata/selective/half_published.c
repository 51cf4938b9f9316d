/* The reader must pass its first test before the writer starts, and make its second while the
 * writer is half done: two switches, at two different points. */
// options: {"engine": "selective", "checks": ["memory"], "selective": {"partition": "common", "steps": 3}}
#include <pthread.h>
struct session {
  int *key, *spare, closed;
} current;
int keys[2];
void *reader(void *unused) {
  if (current.closed == 0 && current.spare)
    ++*current.key; // bug: memory null pointer
  return 0;
}
void *writer(void *unused) {
  current.closed = 1;
  current.spare = &keys[0];
  current.key = &keys[1];
  return 0;
}
int main(void) {
  pthread_t threads[2];
  pthread_create(&threads[0], 0, reader, 0);
  pthread_create(&threads[1], 0, writer, 0);
  pthread_join(threads[0], 0);
  pthread_join(threads[1], 0);
}
