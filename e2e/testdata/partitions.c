// The threads conflict on `ready` under a lock, and on `visits` apart from it.
#include <pthread.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int ready = 0;
_Atomic int visits = 0;

// Each of the two variables has a partition of its own.
void *announce(void *arg) {
    pthread_mutex_lock(&lock);
    ready = 1;
    pthread_mutex_unlock(&lock);
    visits++;
    return arg;
}

void *check(void *arg) {
    pthread_mutex_lock(&lock);
    if (ready) arg = 0;
    pthread_mutex_unlock(&lock);
    visits++;
    return arg;
}

int main(void) {
    pthread_t first, second;
    pthread_create(&first, 0, announce, 0);
    pthread_create(&second, 0, check, 0);
    pthread_join(first, 0);
    pthread_join(second, 0);
}
