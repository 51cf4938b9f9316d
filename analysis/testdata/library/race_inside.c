#include <pthread.h>
#include <stdio.h>
#include <string.h>

char name[4], number[4], words[2][4] = {"a b", "c d"};

void *work(void *unused) {
  strncpy(name, "a", 2);   // bug: race `name[0]`
  sprintf(number, "%d", 1); // bug: race `number[0]`
  strtok(words[0], " ");   // bug: race
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  int sum = name[0] + number[0];
  strtok(words[1], " ");
  pthread_join(thread, NULL);
  return sum;
}
