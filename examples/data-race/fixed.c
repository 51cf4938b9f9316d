// A cache counts its look-ups. Both paths count while they hold the lock.
#include <pthread.h>
#include <stdio.h>

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
int cached = 0;
int lookups = 0;

void *look_up(void *arg) {
    pthread_mutex_lock(&mutex);
    if (cached) {
        lookups++;
        pthread_mutex_unlock(&mutex);
        return NULL;
    }
    cached = 42;
    lookups++;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

int main(void) {
    pthread_t first, second;
    pthread_create(&first, NULL, look_up, NULL);
    pthread_create(&second, NULL, look_up, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    printf("%d look-ups\n", lookups);
    return 0;
}
