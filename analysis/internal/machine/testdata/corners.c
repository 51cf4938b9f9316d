// Corners of C that the random programs do not reach. The machine must print what a real one does.
#include <alloca.h>
#include <complex.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>

void record(int line, uint64_t value);
#define SHOW(value) record(__LINE__, (int64_t)(value))

struct list { int value; struct list *next; char tail[]; };
static struct list last = {2, 0, "xy"}, first = {1, &last};
static const char *const words[] = {"zero", "one" + 1, [3] = __FILE__ + sizeof __FILE__ - 3};
static intptr_t tagged = (intptr_t)&first + 1;
static int *inside = &((int[]){4, 5, 6})[1];
static _Thread_local struct { char c; long long wide[2]; } mine = {'m', {7, 8}};
int real = 9;
extern int other_name __attribute__((alias("real")));

__attribute__((constructor)) static void before(void) { SHOW(real++); }
__attribute__((destructor)) static void after(void) { SHOW(real); }
static void release(int *value) { SHOW(*value); }
static int twice(int x) { return 2 * x; }

static old_style(small, half) char small; float half; { return small + half * 2; }

static int interpret(const char *code) {
	static const void *const labels[] = {&&stop, &&add, &&negate};
	static const int distances[] = {0, &&add - &&stop, &&negate - &&stop};
	int total = 0;
	goto *labels[(int)*code++];
add:
	total += 5;
	goto *(&&stop + distances[(int)*code++]);
negate:
	total = -total;
	goto *labels[(int)*code++];
stop:
	return total;
}

static int unrolled(int count) {
	int rounds = (count + 2) / 3, total = 0;
	switch (count % 3) {
	case 0: do { total += 100;
	case 2: total += 10;
	case 1: total++;
		} while (--rounds);
	}
	return total;
}

struct mixed { double real; int whole; };

static double many(int count, ...) {
	va_list args;
	double total = 0;
	va_start(args, count);
	while (count--) {
		struct mixed item = va_arg(args, struct mixed);
		total = total * 2 + item.real + item.whole + va_arg(args, double);
	}
	va_end(args);
	return total;
}

static long double pass(long double x) { return x; }
static unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static double complex turn(float complex z) { return z + 2 * I; }

int main(void) {
	SHOW(first.next->tail[1] + *words[1] + !words[2] + *words[3]);
	SHOW(((struct list *)(tagged & ~(intptr_t)1))->next->value + *inside);
	SHOW(mine.wide[1] + mine.c + other_name);
	{ int guarded __attribute__((cleanup(release))) = twice(21); }
	SHOW(old_style(300, 1.5));
	SHOW(interpret("\1\1\2\1"));
	SHOW(unrolled(7) + unrolled(5));
	struct mixed m = {0.5, 3};
	SHOW(many(7, m, 1.0, m, 2.0, m, 3.0, m, 4.0, m, 5.0, m, 6.0, m, 7.0));
	union { long double real; uint64_t digits; } precise = {pass(1.25L)};
	SHOW(precise.digits);
	SHOW(fibonacci(12));
	SHOW(__imag__ turn(1 + 3 * I));
	char *scratch = alloca(real);
	scratch[real - 1] = 4;
	SHOW(scratch[real - 1] + L"wide"[2]);
	volatile double zero = 0;
	SHOW((zero / zero != zero / zero) + 2 * __builtin_isunordered(zero / zero, 1.0) + 4 * __builtin_isinf(1 / zero));
	_Atomic float level = 1.5;
	level += 2;
	SHOW(level * 2);

	struct top { struct list *node; uintptr_t version; };
	static _Atomic struct top top;
	struct top seen = atomic_load(&top), stale = seen;
	SHOW(atomic_compare_exchange_strong(&top, &seen, ((struct top){&first, 1})));
	SHOW(atomic_compare_exchange_strong(&top, &stale, ((struct top){&last, 2})));
	seen = atomic_exchange(&top, seen);
	SHOW(stale.node->value + seen.version);
#ifdef __SIZEOF_INT128__
	static __int128 counter = UINT64_MAX;
	SHOW(__sync_fetch_and_add(&counter, 2));
	SHOW(counter >> 64);
#endif
}
