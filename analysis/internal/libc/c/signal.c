/* Signals */
#include "library.h"

enum { SIGNALS = 65, SIGKILL = 9, SIGPIPE = 13, SIGSTOP = 19 };

struct signal_set {
  unsigned long long members;
  char unused[120];
};

struct action {
  void *handler;
  struct signal_set mask;
  int flags;
  void *restorer;
};

static void *signal_handlers[SIGNALS];

static bool can_catch(int number) { return in_range(number, 1, SIGNALS - 1) && number != SIGKILL && number != SIGSTOP; }

void *signal(int number, void *handler) {
  if (!can_catch(number)) return (void *)(long)fail(EINVAL);
  ATOMICALLY;
  __heddle_assuming("no signal arrives", NULL);
  void *previous = signal_handlers[number];
  signal_handlers[number] = handler;
  return previous;
}
ALIAS(signal, __sysv_signal);

int sigaction(int number, const struct action *action, struct action *previous) {
  if (!can_catch(number)) return fail(EINVAL);
  ATOMICALLY;
  void *handler = action ? signal(number, action->handler) : signal_handlers[number];
  if (previous) *previous = (struct action){handler};
  return 0;
}

bool __heddle_ignores_broken_pipes(void) { return signal_handlers[SIGPIPE] == (void *)1; }

unsigned alarm(unsigned seconds) {
  __heddle_assuming("no signal arrives", NULL);
  return 0;
}

int sigemptyset(struct signal_set *set) {
  memset(set, 0, sizeof *set);
  return 0;
}

int sigfillset(struct signal_set *set) {
  memset(set, -1, sizeof *set);
  return 0;
}

int sigismember(const struct signal_set *set, int number) {
  return in_range(number, 1, SIGNALS - 1) ? set->members >> (number - 1) & 1 : fail(EINVAL);
}

int sigaddset(struct signal_set *set, int number) {
  if (sigismember(set, number) < 0) return -1;
  set->members |= 1ULL << (number - 1);
  return 0;
}

int sigdelset(struct signal_set *set, int number) {
  if (sigismember(set, number) < 0) return -1;
  set->members &= ~(1ULL << (number - 1));
  return 0;
}

static _Thread_local unsigned long long blocked_signals;

int sigprocmask(int how, const struct signal_set *set, struct signal_set *previous) {
  enum { BLOCK, UNBLOCK, REPLACE };
  unsigned long long before = blocked_signals;
  if (set && !in_range(how, BLOCK, REPLACE)) return fail(EINVAL);
  if (set) blocked_signals = how == BLOCK ? before | set->members : how == UNBLOCK ? before & ~set->members : set->members;
  if (previous) *previous = (struct signal_set){before};
  return 0;
}

int pthread_sigmask(int how, const struct signal_set *set, struct signal_set *previous) {
  return sigprocmask(how, set, previous) < 0 ? EINVAL : 0;
}
