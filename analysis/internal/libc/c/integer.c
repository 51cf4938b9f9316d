/* Integers */
#include "library.h"

typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;

int abs(int n) { return __builtin_abs(n); }
long labs(long n) { return __builtin_labs(n); }
long long llabs(long long n) { return __builtin_llabs(n); }
ALIAS(llabs, imaxabs);

div_t div(int a, int b) { return (div_t){a / b, a % b}; }
ldiv_t ldiv(long a, long b) { return (ldiv_t){a / b, a % b}; }
lldiv_t lldiv(long long a, long long b) { return (lldiv_t){a / b, a % b}; }
ALIAS(lldiv, imaxdiv);

int ffs(int n) { return __builtin_ffs(n); }
int ffsl(long n) { return __builtin_ffsl(n); }
int ffsll(long long n) { return __builtin_ffsll(n); }

unsigned htonl(unsigned n) { return __builtin_bswap32(n); }
ALIAS(htonl, ntohl);
unsigned short htons(unsigned short n) { return __builtin_bswap16(n); }
ALIAS(htons, ntohs);
