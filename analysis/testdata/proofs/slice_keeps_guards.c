// options: {"checks": ["assert"]}
#include <assert.h>
#include <heddle.h>
#include <pthread.h>

int calls, level, alarm;

void *watch(void *unused) {
  calls++;
  if (level > 2) alarm = 1;
  return NULL;
}

int main(void) {
  pthread_t t;
  int wanted = heddle_int("wanted");
  pthread_create(&t, NULL, watch, NULL);
  if (wanted < 3) calls++;
  level = wanted;
  assert(!alarm); // bug: assert
}
