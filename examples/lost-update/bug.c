// Two tellers pay into one account. Every access holds the lock, so there is
// no data race, yet one deposit can overwrite the other.
#include <assert.h>
#include <pthread.h>

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
int balance = 100;

int get_balance(void) {
    pthread_mutex_lock(&mutex);
    int amount = balance;
    pthread_mutex_unlock(&mutex);
    return amount;
}

void set_balance(int amount) {
    pthread_mutex_lock(&mutex);
    balance = amount;
    pthread_mutex_unlock(&mutex);
}

void *deposit(void *amount) {
    int before = get_balance();
    set_balance(before + *(int *)amount);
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
