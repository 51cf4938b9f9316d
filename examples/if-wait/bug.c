// A consumer waits with `if`. Between its wake-up and its turn at the lock,
// another consumer can take the job.
#include <assert.h>
#include <pthread.h>

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t not_empty = PTHREAD_COND_INITIALIZER;
int jobs = 0;

void *consume(void *arg) {
    pthread_mutex_lock(&mutex);
    if (jobs == 0)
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
