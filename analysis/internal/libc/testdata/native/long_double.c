#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void show(long double x) {
  unsigned long long digits;
  unsigned short top;
  memcpy(&digits, &x, 8), memcpy(&top, (char *)&x + 8, 2);
  isnan(x) ? printf("nan ") : printf("%x:%llx ", top, digits);
}

static void listed(const char *format, ...) {
  va_list args;
  va_start(args, format);
  show(va_arg(args, int) + va_arg(args, long double));
  vprintf(format, args);
}

int main(void) {
  long double values[] = {0, -0.0L, 1, -3, 0.1L, 1e18L + 1, LDBL_MAX, LDBL_MIN, LDBL_MIN / 4, INFINITY, -INFINITY, NAN};
  for (long double *x = values; x < values + 12; x++) {
    for (long double *y = values; y < values + 12; y++) {
      show(*x + *y), show(*x - *y), show(*x * *y), show(*x / *y), show(copysignl(*x, -*y));
      printf("%d%d%d%d\n", *x < *y, *x == *y, *x != *y, *x >= *y);
    }
    show(fabsl(*x)), show((double)*x), show((float)*x);
    printf("%d %d %d %d\n", fpclassify(*x), isfinite(*x), isnormal(*x), !!signbit(*x));
    if (x < values + 6) printf("%lld %llu\n", (long long)*x, (unsigned long long)fabsl(*x));
  }
  volatile long long least = -9223372036854775807;
  show(least), show((unsigned long long)least), show((short)least);
  char *end;
  show(strtold("0.1x", &end)), show(strtold("-0x1.8p1", NULL)), show(strtold("1e4000", NULL)), show(strtold("1e5000", NULL));
  show(strtold("-inf", NULL)), show(strtold("nan", NULL)), show(strtold("", NULL));
  long double read, whole, fraction = modfl(2.75L, &whole);
  sscanf("2.7", "%Lf", &read), show(read);
  printf("%s %d %Lf %d %.3Le %Lg %Lg %Lg\n", end, 1, read, 2, sqrtl(read), powl(read, 2), ldexpl(floorl(read), 3), whole - fraction);
  listed("%d %.2Lf %s %Lg\n", 1, 2.5L, 3, 4.25L, "five", 6e6L);
}
