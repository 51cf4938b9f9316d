// A buyer checks that a seat is left, then takes it. The check can be out of
// date by the time of the act.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

atomic_int seats = 1;

void *buy(void *name) {
    if (atomic_load(&seats) > 0) {
        atomic_fetch_sub(&seats, 1);
        printf("%s has a seat\n", (char *)name);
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
