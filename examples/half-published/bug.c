// A connection is published before its port is set. A monitor that looks in
// between decides on memory that nobody has written.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct connection {
    int id;
    int port;
};

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
struct connection *_Atomic latest;

void *monitor(void *arg) {
    struct connection *seen = atomic_load(&latest);
    if (seen == NULL)
        return NULL;
    pthread_mutex_lock(&mutex);
    if (seen->port == 443)
        printf("connection %d is secure\n", seen->id);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

int main(void) {
    pthread_t watcher;
    pthread_create(&watcher, NULL, monitor, NULL);

    struct connection *opened = malloc(sizeof *opened);
    opened->id = 7;
    atomic_store(&latest, opened);
    pthread_mutex_lock(&mutex);
    opened->port = 443;
    pthread_mutex_unlock(&mutex);

    pthread_join(watcher, NULL);
    free(opened);
    return 0;
}
