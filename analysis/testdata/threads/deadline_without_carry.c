#include <assert.h>
#include <errno.h>
#include <semaphore.h>
#include <time.h>

int main(void) {
  sem_t never;
  struct timespec deadline;
  sem_init(&never, 0, 0);
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_nsec += 900000000;
  sem_timedwait(&never, &deadline);
  assert(errno == ETIMEDOUT); // bug: assert
}
