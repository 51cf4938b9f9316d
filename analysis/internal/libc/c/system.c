/* The process */
#include "library.h"

enum { PAGE = 4096 };

int getpid(void) { return 1000; }
int getppid(void) { return 999; }
unsigned getuid(void) { return 1000; }
ALIAS(getuid, geteuid);
ALIAS(getuid, getgid);
ALIAS(getuid, getegid);
int getpagesize(void) { return PAGE; }

int get_nprocs(void) {
  __heddle_assuming("the machine has 2 processors", NULL);
  return 2;
}
ALIAS(get_nprocs, get_nprocs_conf);

long sysconf(int name) {
  switch (name) {
  case 2: return 100;           /* _SC_CLK_TCK */
  case 4: return 1024;          /* _SC_OPEN_MAX */
  case 30: return PAGE;         /* _SC_PAGESIZE */
  case 75: return 16384;        /* _SC_THREAD_STACK_MIN */
  case 83: case 84: return get_nprocs();
  case 85: case 86: return 1 << 18; /* _SC_PHYS_PAGES, _SC_AVPHYS_PAGES */
  case 190: return 64;          /* _SC_LEVEL1_DCACHE_LINESIZE */
  }
  __heddle_unsupported("this question to `sysconf`");
}
ALIAS(sysconf, __sysconf);

int gethostname(char *name, size_t size) { return snprintf(name, size, "heddle") < size ? 0 : fail(ENAMETOOLONG); }

int getrusage(int who, void *usage) {
  memset(usage, 0, 18 * sizeof(long));
  return 0;
}

/* Only open files (RLIMIT_NOFILE) have a limit, and setting one changes nothing. */
static int limit(int resource) { return resource == 7 ? 1024 : -1; }

int getrlimit(int resource, unsigned long limits[2]) {
  limits[0] = limits[1] = limit(resource);
  return 0;
}

int getrlimit64(int resource, unsigned long long limits[2]) {
  limits[0] = limits[1] = limit(resource);
  return 0;
}

int setrlimit(int resource, const void *limits) {
  __heddle_assuming("no resource limit is reached", NULL);
  return 0;
}
ALIAS(setrlimit, setrlimit64);

char *setlocale(int category, const char *name) {
  return !name || !*name || strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0 ? "C" : NULL;
}

int backtrace(void **frames, int size) { return 0; }
void backtrace_symbols_fd(void **frames, int size, int fd) {}

int malloc_trim(size_t kept) { return 0; }
int mallopt(int setting, int value) { return 1; }

unsigned umask(unsigned mask) {
  __heddle_assuming("the umask is 022", NULL);
  return 022;
}

/* What CPU_COUNT calls. */
int __sched_cpucount(size_t size, const unsigned char *set) {
  int count = 0;
  for (size_t i = 0; i < size; i++) count += __builtin_popcount(set[i]);
  return count;
}
