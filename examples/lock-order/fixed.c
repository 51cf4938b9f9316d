// A transfer locks the account with the lower number first. All threads agree
// on that order, so no cycle of waits can form.
#include <pthread.h>

struct account {
    int number;
    int balance;
    pthread_mutex_t lock;
};

struct account checking = {1, 100, PTHREAD_MUTEX_INITIALIZER};
struct account savings = {2, 500, PTHREAD_MUTEX_INITIALIZER};

void transfer(struct account *from, struct account *to, int amount) {
    struct account *first = from->number < to->number ? from : to;
    struct account *second = first == from ? to : from;
    pthread_mutex_lock(&first->lock);
    pthread_mutex_lock(&second->lock);
    from->balance -= amount;
    to->balance += amount;
    pthread_mutex_unlock(&to->lock);
    pthread_mutex_unlock(&from->lock);
}

void *save(void *arg) {
    transfer(&checking, &savings, 30);
    return NULL;
}

void *spend(void *arg) {
    transfer(&savings, &checking, 80);
    return NULL;
}

int main(void) {
    pthread_t saver, spender;
    pthread_create(&saver, NULL, save, NULL);
    pthread_create(&spender, NULL, spend, NULL);
    pthread_join(saver, NULL);
    pthread_join(spender, NULL);
    return 0;
}
