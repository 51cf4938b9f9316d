#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

atomic_int wants[2], turn;
int inside;

void *enter(void *argument) {
  long me = (long)argument;
  wants[me] = 1;
  while (wants[!me]) {
    if (turn != me) {
      wants[me] = 0;
      while (turn != me) {}
      wants[me] = 1;
    }
  }
  assert(++inside == 1);
  inside--;
  turn = !me;
  wants[me] = 0;
  return NULL;
}

int main(void) {
  pthread_t a, b;
  pthread_create(&a, NULL, enter, (void *)0);
  pthread_create(&b, NULL, enter, (void *)1);
}
