// options: {"from": ["serve", "serve"], "depth": 3, "engine": "prune"}
// A depth makes a fragment of a loop that never ends.
#include <pthread.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
unsigned served;

void serve(int copies) {
  while (copies > 0) {
    pthread_mutex_lock(&lock);
    served += copies;
    pthread_mutex_unlock(&lock);
  }
}
