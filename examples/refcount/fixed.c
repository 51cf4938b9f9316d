// An owner decides from the value that its own decrement returned, and never
// touches the buffer again unless it was the last.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct buffer {
    atomic_int references;
    char bytes[16];
};

void *release(void *arg) {
    struct buffer *buffer = arg;
    if (atomic_fetch_sub(&buffer->references, 1) == 1)
        free(buffer);
    return NULL;
}

int main(void) {
    struct buffer *shared = malloc(sizeof *shared);
    atomic_init(&shared->references, 2);
    pthread_t first, second;
    pthread_create(&first, NULL, release, shared);
    pthread_create(&second, NULL, release, shared);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    return 0;
}
