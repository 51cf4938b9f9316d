// A queue for one producer and one consumer. The consumer advances the head
// before it reads the slot, so a full ring can overwrite the item under it.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { SIZE = 2, ITEMS = 3 };

atomic_int slots[SIZE];
atomic_uint head = 0, tail = 0;

bool push(int item) {
    unsigned at = atomic_load(&tail);
    if (at - atomic_load(&head) == SIZE)
        return false;
    atomic_store(&slots[at % SIZE], item);
    atomic_store(&tail, at + 1);
    return true;
}

// Returns 0 if the ring is empty.
int pop(void) {
    unsigned at = atomic_load(&head);
    if (at == atomic_load(&tail))
        return 0;
    atomic_store(&head, at + 1);
    return atomic_load(&slots[at % SIZE]);
}

void *produce(void *arg) {
    for (int item = 1; item <= ITEMS; item++)
        if (!push(item))
            break;
    return NULL;
}

int main(void) {
    pthread_t producer;
    pthread_create(&producer, NULL, produce, NULL);
    int first = pop();
    assert(first == 0 || first == 1);
    pthread_join(producer, NULL);
    return 0;
}
