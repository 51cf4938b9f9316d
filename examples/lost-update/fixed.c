// Two tellers pay into one account. Each holds the lock from its read to its
// write, so no deposit is lost.
#include <assert.h>
#include <pthread.h>

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
int balance = 100;

void *deposit(void *amount) {
    pthread_mutex_lock(&mutex);
    balance += *(int *)amount;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

int main(void) {
    static int wages = 50, refund = 20;
    pthread_t first, second;
    pthread_create(&first, NULL, deposit, &wages);
    pthread_create(&second, NULL, deposit, &refund);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    assert(balance == 170);
    return 0;
}
