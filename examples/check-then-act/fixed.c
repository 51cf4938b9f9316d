// A buyer takes a seat with a compare-exchange, which checks and acts in one
// step, and tries again if the count has changed.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

atomic_int seats = 1;

void *buy(void *name) {
    int left = atomic_load(&seats);
    while (left > 0) {
        if (atomic_compare_exchange_strong(&seats, &left, left - 1)) {
            printf("%s has a seat\n", (char *)name);
            break;
        }
    }
    return NULL;
}

int main(void) {
    pthread_t web, kiosk;
    pthread_create(&web, NULL, buy, "web");
    pthread_create(&kiosk, NULL, buy, "kiosk");
    pthread_join(web, NULL);
    pthread_join(kiosk, NULL);
    assert(atomic_load(&seats) >= 0);
    return 0;
}
