// The table is built once, under a lock. The fast path reads the pointer
// without the lock, so it races with the write that publishes it.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct table {
    int size;
};

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
struct table *instance;

struct table *get_table(void) {
    if (instance == NULL) {
        pthread_mutex_lock(&mutex);
        if (instance == NULL) {
            struct table *built = malloc(sizeof *built);
            built->size = 64;
            instance = built;
        }
        pthread_mutex_unlock(&mutex);
    }
    return instance;
}

void *work(void *arg) {
    printf("%d entries\n", get_table()->size);
    return NULL;
}

int main(void) {
    pthread_t first, second;
    pthread_create(&first, NULL, work, NULL);
    pthread_create(&second, NULL, work, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    free(instance);
    return 0;
}
