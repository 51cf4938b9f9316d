// options: {"engine": "unfold"}
#include <assert.h>
#include <pthread.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int inside, turn;

void *serve(void *unused) {
  for (;;) {
    pthread_mutex_lock(&lock);
    assert(++inside == 1);
    turn = (turn + 1) % 5;
    inside--;
    pthread_mutex_unlock(&lock);
  }
}

int main(void) {
  pthread_t a, b;
  pthread_create(&a, NULL, serve, NULL);
  pthread_create(&b, NULL, serve, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
}
