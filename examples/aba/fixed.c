// A lock-free list of free slots. The top carries a version that every change
// raises, so a top that left and came back no longer compares equal.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

enum { A, B, C, NONE };
enum { VERSION = 4 }; // top is a slot plus a multiple of this

atomic_int top = A;
atomic_int next[] = {[A] = B, [B] = C, [C] = NONE};

int replacing(int old, int slot) {
    return (old / VERSION + 1) * VERSION + slot;
}

int take(void) {
    int old = atomic_load(&top);
    while (!atomic_compare_exchange_strong(&top, &old, replacing(old, next[old % VERSION])))
        continue;
    return old % VERSION;
}

void give_back(int slot) {
    int old = atomic_load(&top);
    do
        next[slot] = old % VERSION;
    while (!atomic_compare_exchange_strong(&top, &old, replacing(old, slot)));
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
