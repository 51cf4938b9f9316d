#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define PARSE(format, call) \
  do { \
    char *end = (char *)*text; \
    errno = 0; \
    printf(format, call); \
    printf("/%d/%d ", (int)(end - *text), errno); \
  } while (0)

#define SCAN(type, shown, format) \
  do { \
    type value = 0; \
    int used = -1, count = sscanf(*text, format "%n", &value, &used); \
    printf("%d:" shown ":%d ", count, value, used); \
  } while (0)

int main(void) {
  const char *texts[] = {
    "", " ", "0", "-0", " \t+42abc", "-17", "0x1F", "0X", "0xg", "017", "09", "zz", "-", "2147483647", "2147483648",
    "-2147483649", "4294967296", "9223372036854775808", "-9223372036854775808", "-18446744073709551615",
    "99999999999999999999999", "1.5e3", ".5", "5.", ".", "1e", "1e+", "-1e999", "1e-999", "0x1.8p1", "0x.8", "INF",
    "-infinity", "nan", "3.4e39", "0e10", NULL};
  for (const char **text = texts; *text; text++) {
    printf("%s: %d %lld %g ", *text, atoi(*text), atoll(*text), atof(*text));
    for (int *base = (int[]){0, 2, 10, 16, 36, 37, -1}; *base >= 0; base++) {
      PARSE("%ld", strtol(*text, &end, *base));
      PARSE("%lu", strtoul(*text, &end, *base));
      PARSE("%lld", strtoll(*text, &end, *base));
      PARSE("%llu", strtoull(*text, &end, *base));
    }
    PARSE("%a", strtod(*text, &end));
    PARSE("%a", strtof(*text, &end));
    putchar('\n');
  }
  const char *fields[] = {"", " ", "12", " -7x", "0x1f", "017", "+", "abc", "1.5e2", "-.25", "inf", "70000", NULL};
  for (const char **text = fields; *text; text++) {
    SCAN(int, "%d", "%d");
    SCAN(int, "%d", "%i");
    SCAN(int, "%d", "%2d");
    SCAN(short, "%d", "%hd");
    SCAN(unsigned long, "%lu", "%lx");
    SCAN(long long, "%lld", "%llo");
    SCAN(char, "%d", " %c");
    SCAN(float, "%g", "%f");
    SCAN(double, "%g", "%lg");
    putchar('\n');
  }
  char word[8], set[8], rest[8], *made;
  int n = sscanf("alphabet b-]c,50% skip tail", "%5s%*s %[]a-c-],%[^%]%% %*s %ms", word, set, rest, &made);
  printf("%d %s %s %s %s\n", n, word, set, rest, made);
  free(made);
  printf("%d %d\n", sscanf("a=1", "b=%d", &n), sscanf("1", "%d,%d", &n, &n));
}
