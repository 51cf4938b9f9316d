// options: {"engine": "prune", "files": [{"name": "data/in.txt", "text": "42\n"}], "env": ["LOG=log.txt"]}
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

void *note(void *log) {
  fputs("ab\n", log);
  return NULL;
}

int main(void) {
  int number;
  assert(fscanf(fopen("data/in.txt", "r"), "%d", &number) == 1 && number == 42);
  FILE *log = fopen(getenv("LOG"), "w");
  pthread_t thread;
  pthread_create(&thread, NULL, note, log);
  note(log);
  pthread_join(thread, NULL);
  assert(ftell(log) == 6);
}
