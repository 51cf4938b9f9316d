// The flag is atomic, but relaxed: seeing it set does not order the read of the
// result after its write. It works on x86, until the compiler moves a line.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

int result;
atomic_int ready = 0;

void *compute(void *arg) {
    result = 6 * 7;
    atomic_store_explicit(&ready, 1, memory_order_relaxed);
    return NULL;
}

void *report(void *arg) {
    if (atomic_load_explicit(&ready, memory_order_relaxed))
        printf("the result is %d\n", result);
    return NULL;
}

int main(void) {
    pthread_t producer, consumer;
    pthread_create(&producer, NULL, compute, NULL);
    pthread_create(&consumer, NULL, report, NULL);
    pthread_join(producer, NULL);
    pthread_join(consumer, NULL);
    return 0;
}
