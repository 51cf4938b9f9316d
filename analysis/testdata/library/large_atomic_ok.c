#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

struct triple { long a, b, c; };
_Atomic struct triple shared;

void *increment(void *unused) {
  struct triple seen = atomic_load(&shared);
  while (!atomic_compare_exchange_strong(&shared, &seen, ((struct triple){seen.a + 1, 0, seen.c + 1}))) assert(seen.a == seen.c);
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, increment, NULL);
  increment(NULL);
  pthread_join(thread, NULL);
  atomic_store(&shared, atomic_exchange(&shared, (struct triple){0}));
  struct triple last = atomic_load(&shared);
  assert(last.c == 2 && !atomic_is_lock_free(&shared));
}
