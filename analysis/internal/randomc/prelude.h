#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SIZEOF_INT128__
typedef __int128 widest;
typedef unsigned __int128 uwidest;
#else
typedef long long widest;
typedef unsigned long long uwidest;
#endif

enum colour { RED = -1, GREEN, BLUE = 70000 };
union word { uint64_t whole; uint32_t halves[2]; int8_t bytes[8]; };

void record(int line, uint64_t value);
uint64_t disguise(uint64_t value);

static void show(int line, uwidest value) {
	record(line, value >> 32 >> 32);
	record(line, value);
}

// tame keeps floating-point values finite, and small enough to convert to int.
static double tame(double x) { return x > -1e9 && x < 1e9 ? x : 0.75; }

static uint64_t bits_of(double x) {
	union { double real; uint64_t bits; } pun = {x};
	return pun.bits;
}

#define DIVISION(name, T) \
	static T name##_div(T a, T b) { return b == 0 || b == (T)-1 ? a : a / b; } \
	static T name##_rem(T a, T b) { return b == 0 || b == (T)-1 ? a : a % b; }

#define checked(operation, T, a, b) ({ \
	__auto_type left = (a); __auto_type right = (b); T result; \
	int overflowed = __builtin_##operation##_overflow(left, right, &result); \
	(uint64_t)result * 2 + overflowed; })

struct point { float x, y; long z; };
struct block { int64_t cells[4]; };

// gather folds its arguments, whose types the letters give, into one number.
static uint64_t gather(const char *letters, ...) {
	va_list first, args;
	uint64_t sum = 0;
	va_start(first, letters);
	va_copy(args, first);
	for (; *letters; letters++) {
		sum *= 31;
		switch (*letters) {
		case 'i': sum += va_arg(args, int); break;
		case 'l': sum += va_arg(args, int64_t); break;
		case 'd': sum += bits_of(va_arg(args, double)); break;
		case 's': sum += va_arg(args, char *)[1]; break;
		case 'b': sum += va_arg(args, struct block).cells[2]; break;
		}
	}
	va_end(args);
	va_end(first);
	return sum;
}

static struct point mirror(struct point p) { return (struct point){p.y, -p.x, ~p.z}; }

static uint32_t exchange(uint32_t *cell, uint32_t value) {
	__asm__ volatile("xchgl %0, %1" : "+r"(value), "+m"(*cell));
	return value;
}

static uint32_t fetch_add(uint32_t *cell, uint32_t value) {
	__asm__ volatile("lock; xaddl %0, %1" : "+r"(value), "+m"(*cell) : : "cc");
	return value;
}

static uint32_t swap_if_even(uint32_t *cell, uint32_t value) {
	uint32_t old;
	char swapped;
	__asm__ volatile("lock cmpxchgl %3, %1\n\tsete %2" : "=a"(old), "+m"(*cell), "=q"(swapped) : "r"(value), "0"(*cell & ~1u) : "cc");
	return old + swapped;
}

static uint32_t count_down(uint32_t *cell, uint32_t value) {
	__asm__ volatile("lock; decl %0" : "+m"(*cell) : : "cc");
	return value;
}
