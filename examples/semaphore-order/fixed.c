// The receiver waits for a letter first, and only then takes the lock.
#include <pthread.h>
#include <semaphore.h>

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
sem_t letters;
int mailbox = 0;

void *sender(void *arg) {
    pthread_mutex_lock(&mutex);
    mailbox = 42;
    pthread_mutex_unlock(&mutex);
    sem_post(&letters);
    return NULL;
}

void *receiver(void *arg) {
    sem_wait(&letters);
    pthread_mutex_lock(&mutex);
    mailbox = 0;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

int main(void) {
    pthread_t first, second;
    sem_init(&letters, 0, 0);
    pthread_create(&first, NULL, sender, NULL);
    pthread_create(&second, NULL, receiver, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    return 0;
}
