// The waiter tests the flag before it takes the lock. A signal that comes
// between the test and the wait wakes nobody, and is not kept for later.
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
    while (!atomic_load(&done)) {
        pthread_mutex_lock(&mutex);
        pthread_cond_wait(&finished, &mutex);
        pthread_mutex_unlock(&mutex);
    }
    printf("downloaded\n");
    pthread_join(worker, NULL);
    return 0;
}
