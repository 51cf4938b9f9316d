#include <pthread.h>
#include <stdio.h>

int limit;

void *work(void *unused) { return (void *)(long)limit; }

int main(void) {
  pthread_t t;
  pthread_create(&t, NULL, work, NULL);
  scanf("%d", &limit); // bug: race
}
