#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EACH(item, list) for (__typeof__(&list[0]) item = list; item < list + sizeof list / sizeof *list; item++)

static void listed(const char *format, ...) {
  char buffer[40], *made;
  va_list args, second, third;
  va_start(args, format);
  va_copy(second, args);
  va_copy(third, args);
  printf(" %d", vprintf(format, args));
  printf(" %d %s", vsnprintf(buffer, sizeof buffer, format, second), buffer);
  vasprintf(&made, format, third);
  puts(made);
  free(made);
}

int __snprintf_chk(char *, size_t, int, size_t, const char *, ...), __printf_chk(int, const char *, ...);

int main(void) {
  setvbuf(stdout, NULL, _IONBF, 0);
  const char *shapes[] = {"", "+", " ", "#", "-9", "09", "+012.3", ".0", "#.0", "#012", "-+7.2", ".17"};
  long long integers[] = {0, 1, -1, 255, -32769, INT_MIN, LLONG_MIN, LLONG_MAX};
  double floats[] = {0, -0.0, 0.5, 2.5, -1234.5678, 1e-5, 0.0001, 999999.4, 1e21, 1e300, INFINITY, NAN};
  char format[40];
  EACH(shape, shapes) {
    for (const char *verb = "diouxX"; *verb; verb++) {
      sprintf(format, "[%%%s%c|%%%shh%c|%%%sll%c]", *shape, *verb, *shape, *verb, *shape, *verb);
      EACH(n, integers) printf(format, (int)*n, (int)*n, *n);
      putchar('\n');
    }
    for (const char *verb = "feEgGa"; *verb; verb++) {
      sprintf(format, "[%%%s%c]", *shape, *verb);
      EACH(x, floats) printf(format, *x);
      putchar('\n');
    }
  }
  printf("%s|%8s|%-8s|%.2s|%*.*s|%c%3c|%%|%y\n", "a", "b", "c", "def", -5, 1, "gh", 'i', 'j');
  printf("%s|%.3s|%p|%p|%zu %ld %hd %jd\n", NULL, NULL, NULL, (void *)0xbeef, (size_t)-1, -5L, 70000, INTMAX_MIN);
  printf("%2$s %1$d %2$s\n", 7, "seven");
  listed("%d %s %.2f %lld %c %*d", -1, "two", 3.0, 4LL << 40, '5', 4, 6);
  listed("%3$d %1$lld %2$g", 1LL, 2.0, 3);
  char small[4];
  int count;
  printf("%d %s %d\n", snprintf(small, sizeof small, "%d", 123456), small, snprintf(NULL, 0, "%5s", ""));
  printf("four%n", &count);
  __snprintf_chk(small, sizeof small, 1, sizeof small, "%d", count);
  __printf_chk(1, "%s\n", small);
  errno = ENOENT;
  printf("%m\n");
  perror("opening");
  fputs("no newline", stderr);
  fprintf(stderr, " %d %d\n", fputc(0x141, stdout), fflush(NULL));
}
