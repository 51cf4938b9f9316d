// A little of everything, as a seed for fuzzing the reader.
struct pair { float a, b; long c; };
struct large { int a : 3; struct large *next; long z[4]; } g = {1, &g};
_Thread_local int mine = 3;
long double precise = 1.5;
int target;
extern int other __attribute__((alias("target")));
__attribute__((constructor)) static void start(void) {}

struct pair pass(struct pair p, struct large l, ...) { return p; }

int main(int n) {
	int sized[n];
	void *label = &&out;
	__int128 wide = n;
	sized[1] = mine && n;
	__sync_bool_compare_and_swap(&target, 0, __builtin_popcount(n));
	switch (n) {
	case 1: goto *label;
	case 2: n = __builtin_mul_overflow(n, n, &target) + wide / 3;
	}
out:
	asm("lock; xaddl %0, %1" : "+r"(n), "+m"(target));
	return -pass((struct pair){1, 2}, g, "text").a < g.a;
}
