// A lock-free list of free slots. While one thread is about to swing the top
// from A to B, another takes A and B and gives A back. The top is A again, so
// the compare-exchange succeeds, and B is handed out twice.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

enum { A, B, C, NONE };

atomic_int top = A;
atomic_int next[] = {[A] = B, [B] = C, [C] = NONE};

int take(void) {
    int slot = atomic_load(&top);
    while (!atomic_compare_exchange_strong(&top, &slot, next[slot]))
        continue;
    return slot;
}

void give_back(int slot) {
    int old = atomic_load(&top);
    do
        next[slot] = old;
    while (!atomic_compare_exchange_strong(&top, &old, slot));
}

void *take_one(void *arg) {
    take();
    return NULL;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, take_one, NULL);
    int scratch = take();
    int kept = take();
    give_back(scratch);
    pthread_join(other, NULL);
    assert(take() != kept);
    return 0;
}
