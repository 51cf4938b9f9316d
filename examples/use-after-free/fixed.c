// A request copies what it needs while it holds the lock, so a reload can free
// the old settings at once.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct settings {
    int timeout;
};

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
struct settings *current;

void reload(int timeout) {
    struct settings *fresh = malloc(sizeof *fresh);
    fresh->timeout = timeout;
    pthread_mutex_lock(&mutex);
    struct settings *old = current;
    current = fresh;
    pthread_mutex_unlock(&mutex);
    free(old);
}

void *serve(void *arg) {
    pthread_mutex_lock(&mutex);
    int timeout = current->timeout;
    pthread_mutex_unlock(&mutex);
    printf("timeout is %d\n", timeout);
    return NULL;
}

int main(void) {
    reload(30);
    pthread_t request;
    pthread_create(&request, NULL, serve, NULL);
    reload(60);
    pthread_join(request, NULL);
    free(current);
    return 0;
}
