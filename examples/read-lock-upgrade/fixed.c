// The look-up tests the cache again once it has the write lock, since
// another thread may have filled it in between.
#include <assert.h>
#include <pthread.h>

pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
int cached = 0;
int fills = 0;

void *look_up(void *arg) {
    pthread_rwlock_rdlock(&lock);
    int found = cached;
    pthread_rwlock_unlock(&lock);
    if (!found) {
        pthread_rwlock_wrlock(&lock);
        if (!cached) {
            cached = 42;
            fills++;
        }
        pthread_rwlock_unlock(&lock);
    }
    return NULL;
}

int main(void) {
    pthread_t first, second;
    pthread_create(&first, NULL, look_up, NULL);
    pthread_create(&second, NULL, look_up, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    assert(fills == 1);
    return 0;
}
