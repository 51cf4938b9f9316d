// A log keeps room for its 4-byte trailer. Every message goes through the same
// test, under the lock, whatever its length.
#include <assert.h>
#include <heddle.h>
#include <pthread.h>

enum { CAPACITY = 512, TRAILER = 4 };

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
int used = 0;
int closed = 0;
int final_size = 0;

void *append(void *arg) {
    int length = heddle_range("length", 1, 1000);
    pthread_mutex_lock(&mutex);
    if (!closed && used + length <= CAPACITY - TRAILER) {
        used += length;
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

void *close_log(void *arg) {
    pthread_mutex_lock(&mutex);
    used += TRAILER;
    closed = 1;
    final_size = used;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

int main(void) {
    pthread_t writer, closer;
    pthread_create(&writer, NULL, append, NULL);
    pthread_create(&closer, NULL, close_log, NULL);
    pthread_join(writer, NULL);
    pthread_join(closer, NULL);
    assert(used == final_size);
    return 0;
}
