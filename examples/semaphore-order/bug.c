// A mailbox counts its letters with a semaphore. The receiver waits for
// one while it holds the lock, which the sender needs in order to post.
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
    pthread_mutex_lock(&mutex);
    sem_wait(&letters);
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
