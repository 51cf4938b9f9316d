#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIGN(call) printf("%d ", (call) < 0 ? -1 : (call) > 0)
#define PLACE(call) printf("%d ", (call) ? (int)((char *)(call) - *a) : -1)
#define FILLED(call) \
  do { \
    char to[24] = "ab\0#########"; \
    char *end = (call); \
    printf("%d:", end ? (int)(end - to) : -1); \
    for (int i = 0; i < 14; i++) putchar(to[i] ? to[i] : '0'); \
  } while (0)

const unsigned short **__ctype_b_loc(void);

struct card { int rank; char suit; };
static int by_rank(const void *a, const void *b) { return ((struct card *)a)->rank - ((struct card *)b)->rank; }
static int scaled(const void *a, const void *b, void *sign) { return by_rank(a, b) * *(int *)sign; }

int main(void) {
  const char *words[] = {"", "a", "abc", "ABd", "b,c", "cabcab", "\xe9t\xe9", NULL};
  for (const char **a = words; *a; a++) {
    for (const char **b = words; *b; b++) {
      size_t m = strlen(*a), n = strlen(*b);
      SIGN(strcmp(*a, *b)), SIGN(strncmp(*a, *b, 2)), SIGN(strcasecmp(*a, *b)), SIGN(strncasecmp(*a, *b, 2));
      SIGN(memcmp(*a, *b, m < n ? m : n));
      PLACE(strchr(*a, **b)), PLACE(strrchr(*a, **b)), PLACE(strchrnul(*a, **b)), PLACE(memchr(*a, **b, m));
      PLACE(memrchr(*a, **b, m)), PLACE(strstr(*a, *b)), PLACE(strcasestr(*a, *b)), PLACE(memmem(*a, m, *b, n));
      PLACE(strpbrk(*a, *b));
      printf("%zu %zu %zu\n", strspn(*a, *b), strcspn(*a, *b), strnlen(*a, n));
    }
    FILLED(strcpy(to, *a)); FILLED(stpcpy(to, *a)); FILLED(strncpy(to, *a, 4)); FILLED(stpncpy(to, *a, 4));
    FILLED(strcat(to, *a)); FILLED(strncat(to, *a, 2)); FILLED(mempcpy(to, *a, strlen(*a)));
    FILLED(memccpy(to, *a, 'b', strlen(*a))); FILLED(memfrob(to, 2)); FILLED(memmove(to + 1, to, strlen(*a)));
    char *whole = strdup(*a), *part = strndup(*a, 2);
    printf(" %s %s\n", whole, part);
    free(whole), free(part);
  }
  const char *versions[] = {"", "000", "00", "01", "010", "09", "0", "1", "9", "10", "a1", "a10b", "a9b", "1a", "0a", NULL};
  for (const char **a = versions; *a; a++, puts(""))
    for (const char **b = versions; *b; b++) SIGN(strverscmp(*a, *b));
  char tokens[] = ",,one, two,,", fields[] = "x::y:", *rest = fields;
  for (char *token = strtok(tokens, ", "); token; token = strtok(NULL, ", ")) printf("[%s]", token);
  for (char *field; (field = strsep(&rest, ":"));) printf("<%s>", field);
  for (const char **path = (const char *[]){"", "/", "a", "a/", "/a", "/a//b//", "a/b.c", NULL}; *path; path++)
    printf("%s|%s\n", dirname(strdupa(*path)), basename(strdupa(*path)));
  for (int number = -1; number <= 40; number++) puts(strerror(number));
  for (int c = EOF; c < 256; c++) {
    printf("%d%d%d%d%d%d", !isalpha(c), !isalnum(c), !isdigit(c), !isxdigit(c), !isspace(c), !isblank(c));
    printf("%d%d%d%d%d%d%d", !isupper(c), !islower(c), !ispunct(c), !isprint(c), !isgraph(c), !iscntrl(c), !isascii(c));
    printf(" %d %d %x %d %d\n", tolower(c), toupper(c), (*__ctype_b_loc())[c], (*__ctype_tolower_loc())[c], (*__ctype_toupper_loc())[c]);
  }
  struct card hand[11];
  for (int i = 0; i < 11; i++) hand[i] = (struct card){i * 7 % 5 * 2, 'a' + i};
  qsort_r(hand, 11, sizeof *hand, scaled, &(int){-1});
  qsort(hand, 11, sizeof *hand, by_rank);
  for (int i = 0; i < 11; i++) printf("%d%c%d ", hand[i].rank, hand[i].suit, !bsearch(&(struct card){i}, hand, 11, sizeof *hand, by_rank));
  printf("%d %lld %d %ld %lld %d %x %x\n", abs(-3), llabs(-4), div(-7, 2).quot, ldiv(-7, 2).rem, lldiv(9, 4).quot, ffs(24), htonl(1), ntohs(2));
}
