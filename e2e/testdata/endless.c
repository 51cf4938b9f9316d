// The race on `seen` shows at once, but the search never ends: each order of the stirs gives
// another state.
#include <pthread.h>

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
unsigned long mix = 1;
int seen;

void *stir(void *salt) {
    seen = 1;
    for (int i = 0; i < 40; i++) {
        pthread_mutex_lock(&lock);
        mix = mix * 31 + (unsigned long)salt;
        if (mix % 1000003 == 7)
            seen = 2;
        pthread_mutex_unlock(&lock);
    }
    return 0;
}

int main(void) {
    pthread_t threads[4];
    for (long i = 0; i < 4; i++)
        pthread_create(&threads[i], 0, stir, (void *)i);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], 0);
}
