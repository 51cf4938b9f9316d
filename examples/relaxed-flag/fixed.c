// A release store and an acquire load order the read of the result after its
// write.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

int result;
atomic_int ready = 0;

void *compute(void *arg) {
    result = 6 * 7;
    atomic_store_explicit(&ready, 1, memory_order_release);
    return NULL;
}

void *report(void *arg) {
    if (atomic_load_explicit(&ready, memory_order_acquire))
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
