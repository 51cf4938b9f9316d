#include <assert.h>
#include <threads.h>

mtx_t lock;
cnd_t changed;
once_flag once = ONCE_FLAG_INIT;
int ready, made;

void make(void) { made++; }

int announce(void *unused) {
  call_once(&once, make);
  mtx_lock(&lock);
  ready = 1;
  mtx_unlock(&lock);
  cnd_signal(&changed);
  thrd_exit(-3);
}

int main(void) {
  thrd_t t;
  int result;
  mtx_init(&lock, mtx_plain);
  cnd_init(&changed);
  assert(thrd_create(&t, announce, NULL) == thrd_success);
  call_once(&once, make);
  mtx_lock(&lock);
  assert(mtx_trylock(&lock) == thrd_busy);
  while (!ready) cnd_wait(&changed, &lock);
  mtx_unlock(&lock);
  thrd_join(t, &result);
  assert(result == -3 && made == 1);
}
