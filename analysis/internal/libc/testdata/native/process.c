#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void parse(const char *letters, const char *line, int style) {
  static int flag;
  static const struct option options[] = {{"all", no_argument, NULL, 'a'}, {"bytes", required_argument, NULL, 'b'},
                                          {"colour", optional_argument, NULL, 'c'}, {"quiet", no_argument, &flag, 7}, {0}};
  char *argv[16] = {"program"}, *words = strdupa(line);
  int argc = 1, option, index = -1;
  for (char *word; (word = strsep(&words, " "));) argv[argc++] = word;
  optind = 0;
  while ((option = style == 0 ? getopt(argc, argv, letters) : (style == 1 ? getopt_long : getopt_long_only)(argc, argv, letters, options, &index)) != -1)
    printf("%d(%s)%d,%d,%d,%d ", option, optarg, optind, option == '?' || option == ':' ? optopt : 0, index, flag);
  for (int i = 1; i < argc; i++) printf("%s%s ", i == optind ? "|" : "", argv[i]);
  printf("%d\n", optind);
}

static jmp_buf back;
static int *escaped;

static void descend(int depth, int value) {
  int local = depth;
  escaped = &local;
  if (depth == 0) longjmp(back, value);
  descend(depth - 1, value);
}

static void first(void) { puts("registered first"); }
static void second(void) { puts("registered second"), atexit(first); }
__attribute__((destructor)) static void last(void) { puts("destructor"); }

int main(void) {
  setvbuf(stdout, NULL, _IONBF, 0);
  const char *lines[] = {"-a -b 1 x", "x -ab2 y -c z -c3", "x y -- -a", "-a -- x", "-z - -b", "x --all --by=4 y --bytes 5 --col --colour=6",
                         "--quiet --none --all=1 -all --bytes", NULL};
  for (const char **letters = (const char *[]){"ab:c::", ":ab:", "+ab:", "-ab:", NULL}; *letters; letters++)
    for (const char **line = lines; *line; line++)
      for (int style = 0; style < 3; style++) parse(*letters, *line, style);

  volatile int jumps = 0;
  int value = setjmp(back);
  printf("setjmp %d after %d\n", value, jumps);
  if (jumps++ < 3) descend(3, 3 - jumps);

  printf("%s ", getenv("A"));
  setenv("A", "1", 0), setenv("AB", "2", 0), setenv("A", "3", 0), putenv("C=4"), setenv("AB", "5", 1), unsetenv("C");
  printf("%s %s %s %d\n", getenv("A"), getenv("AB"), getenv("C"), setenv("x=", "", 1));
  for (char **entry = environ; *entry; entry++) puts(*entry);

  int *numbers = calloc(3, sizeof *numbers);
  numbers[1] = 5;
  numbers = reallocarray(numbers, 100, sizeof *numbers);
  void *aligned = aligned_alloc(256, 512), *other;
  int refused = posix_memalign(&other, 3, 8), given = posix_memalign(&other, 64, 8);
  printf("%d %d %d %d %d %d\n", numbers[0], numbers[1], (int)((uintptr_t)aligned % 256), refused, given, (int)((uintptr_t)other % 64));
  errno = 0;
  printf("%p %p %p ", malloc(SIZE_MAX), calloc(SIZE_MAX / 2, 3), realloc(numbers, SIZE_MAX - 9));
  printf("%d %p\n", errno, realloc(numbers, 0));
  free(aligned), free(other);
  char *pages = mmap(NULL, 5000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  printf("%d %ld ", pages[8191], sysconf(_SC_PAGESIZE));
  printf("%d\n", munmap(pages, 5000));

  sigset_t set, before;
  sigemptyset(&set), sigaddset(&set, SIGUSR1), sigprocmask(SIG_SETMASK, &set, NULL), sigprocmask(SIG_BLOCK, NULL, &before);
  signal(SIGUSR2, SIG_IGN);
  printf("%d %d %d\n", sigismember(&before, SIGUSR1), sigismember(&before, SIGINT), signal(SIGUSR2, SIG_DFL) == SIG_IGN);

  atexit(first), atexit(second);
  errno = EPERM;
  warn("step %d", 1), warnx("step %d", 2);
  err(0, NULL);
}
