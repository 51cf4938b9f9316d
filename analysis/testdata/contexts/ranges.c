// options: {"from": ["take", "audit"], "engine": "prune"}
// A static counter stays in the range that the library's own stores allow, and can be at either end.
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int items[3], count, head;

void put(int item) {
  pthread_mutex_lock(&lock);
  if (count != 3) items[(head + count++) % 3] = item;
  pthread_mutex_unlock(&lock);
}

int take(void) {
  int item = -1;
  pthread_mutex_lock(&lock);
  if (count > 0) item = items[head], head = (head + 1) % 3, count--;
  pthread_mutex_unlock(&lock);
  return item;
}

void audit(void) {
  pthread_mutex_lock(&lock);
  assert(0 <= count && count <= 3);
  assert(count != 3 || head != 2); // bug: assert
  pthread_mutex_unlock(&lock);
}
