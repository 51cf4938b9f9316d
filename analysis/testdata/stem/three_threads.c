/* The running example of "Automated Testing of Definition-Use Data Flow for Multithreaded Programs". */
// options: {"checks": ["assert"]}
#include <heddle.h>
#include <pthread.h>
int x, y, z;
void *first(void *unused) {
  if (heddle_int("a") > 1) {
    z = x + 2;
  } else {
    z = x - 2;
    x = 3;
  }
  return 0;
}
void *second(void *unused) {
  int b = heddle_int("b");
  if (b > 5)
    b = y + 1;
  else
    b = y - 1;
  if (x > 2)
    y = z + 1;
  else
    x = z - 1;
  return 0;
}
void *third(void *unused) {
  int d;
  if (heddle_int("c") < 2)
    d = 1;
  else
    d = 0;
  return 0;
}
int main(void) {
  pthread_t threads[3];
  pthread_create(&threads[0], 0, first, 0);
  pthread_create(&threads[1], 0, second, 0);
  pthread_create(&threads[2], 0, third, 0);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], 0);
}
