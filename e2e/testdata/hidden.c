// The lock hides the draft: no reader can see it, so none can complain.
#include <pthread.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int text = 0;
int complaints = 0;

void *write_twice(void *arg) {
    pthread_mutex_lock(&lock);
    text = 1;
    text = 2;
    pthread_mutex_unlock(&lock);
    return arg;
}

void *proofread(void *arg) {
    pthread_mutex_lock(&lock);
    if (text == 1)
        complaints = 1;
    pthread_mutex_unlock(&lock);
    return arg;
}

int main(void) {
    pthread_t writer, reader;
    pthread_create(&writer, 0, write_twice, 0);
    pthread_create(&reader, 0, proofread, 0);
    pthread_join(writer, 0);
    pthread_join(reader, 0);
    return complaints;
}
