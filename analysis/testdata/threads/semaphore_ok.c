#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <time.h>

int main(void) {
  sem_t slots, *named = sem_open("/slots", O_CREAT | O_EXCL, 0600, 1);
  struct timespec deadline = {0};
  int value;
  assert(sem_open("/slots", 0) == named && sem_wait(named) == 0);
  assert(sem_trywait(named) == -1 && errno == EAGAIN);
  assert(sem_timedwait(named, &deadline) == -1 && errno == ETIMEDOUT);
  assert(sem_unlink("/slots") == 0 && sem_open("/slots", 0) == SEM_FAILED && errno == ENOENT);
  sem_init(&slots, 0, SEM_VALUE_MAX);
  assert(sem_post(&slots) == -1 && errno == EOVERFLOW);
  assert(sem_getvalue(&slots, &value) == 0 && value == SEM_VALUE_MAX);
}
