// The waiter holds the lock from its test to its wait, so the signal cannot
// come between them.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
atomic_int done = 0;

void *download(void *arg) {
    pthread_mutex_lock(&mutex);
    atomic_store(&done, 1);
    pthread_cond_signal(&finished);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

int main(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, download, NULL);
    pthread_mutex_lock(&mutex);
    while (!atomic_load(&done)) {
        pthread_cond_wait(&finished, &mutex);
    }
    pthread_mutex_unlock(&mutex);
    printf("downloaded\n");
    pthread_join(worker, NULL);
    return 0;
}
