// A consumer waits with `while`, so it tests again once it has the lock back.
#include <assert.h>
#include <pthread.h>

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t not_empty = PTHREAD_COND_INITIALIZER;
int jobs = 0;

void *consume(void *arg) {
    pthread_mutex_lock(&mutex);
    while (jobs == 0)
        pthread_cond_wait(&not_empty, &mutex);
    assert(jobs > 0);
    jobs--;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

void produce(void) {
    pthread_mutex_lock(&mutex);
    jobs++;
    pthread_cond_signal(&not_empty);
    pthread_mutex_unlock(&mutex);
}

int main(void) {
    pthread_t first, second;
    pthread_create(&first, NULL, consume, NULL);
    pthread_create(&second, NULL, consume, NULL);
    produce();
    produce();
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    return 0;
}
