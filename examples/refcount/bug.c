// An owner drops its reference, then looks at the count. By then the other
// owner may have dropped the last one and freed the buffer.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct buffer {
    atomic_int references;
    char bytes[16];
};

void *release(void *arg) {
    struct buffer *buffer = arg;
    atomic_fetch_sub(&buffer->references, 1);
    if (atomic_load(&buffer->references) == 0)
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
