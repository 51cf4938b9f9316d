#include <pthread.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int letter = 0;
int ready = 0;

void *sender(void *arg) {
    pthread_mutex_lock(&lock);
    letter = 42;
    ready = 1;
    pthread_mutex_unlock(&lock);
    return arg;
}

void *receiver(void *arg) {
    long got = 0;
    pthread_mutex_lock(&lock);
    if (ready)
        got = letter;
    pthread_mutex_unlock(&lock);
    return (void *)got;
}

int main(void) {
    pthread_t first, second;
    pthread_create(&first, 0, sender, 0);
    pthread_create(&second, 0, receiver, 0);
    pthread_join(first, 0);
    pthread_join(second, 0);
}
