package analysis

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

const prelude = `#include <assert.h>
#include <heddle.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
void __VERIFIER_atomic_begin(void), __VERIFIER_atomic_end(void);
pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER, k = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t c = PTHREAD_COND_INITIALIZER;
pthread_rwlock_t rw = PTHREAD_RWLOCK_INITIALIZER; sem_t s; struct timespec late;
int x, y, hits, slots[2]; atomic_int n;
union { short whole; char part[2]; } bytes;
struct box { int field; };
`

// generateSmall writes a small program of two or three threads, with one statement on each line.
func generateSmall(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 1))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	var statement func(depth int) string
	statement = func(depth int) string {
		v, k := pick("x", "y", "x", "y", "p->field", "bytes.part[1]", "bytes.whole"), strconv.Itoa(random.IntN(3))
		simple := []string{
			v + " = " + k + ";", v + " = r + 1;", "r = " + v + ";", "r += " + v + ";", "assert(" + v + " != r + 1);",
			"r = atomic_fetch_add(&n, 1);", "r = " + k + "; atomic_compare_exchange_strong(&n, &r, 2);",
			"slots[x & 1] = " + k + ";", "r = slots[r & 1];", "r = heddle_range(\"r\", 0, 2);",
			pick("pthread_cond_signal(&c);", "pthread_cond_broadcast(&c);", "while (!atomic_load(&n)) {}", "free(p);", "exit(0);", "heddle_assume(r == 0);"),
			pick("sem_post(&s);", "sem_wait(&s);", "r = sem_trywait(&s);", "hits += r;", "if (r > 0) hits++;"),
			"__VERIFIER_atomic_begin(); " + pick("", "heddle_assume(x == "+k+");") + " if (y) x = r + 1; else r = x; __VERIFIER_atomic_end();",
		}
		if depth == 0 || random.IntN(5) < 2 {
			return pick(simple...) + "\n"
		}
		body, mutex := statement(depth-1), pick("&m", "&m", "&k")
		return pick(
			"if ("+v+" == "+k+") {\n"+body+"}\n",
			"if (r == "+k+") {\n"+body+"}\n",
			"pthread_mutex_lock("+mutex+");\n"+body+"pthread_mutex_unlock("+mutex+");\n",
			"pthread_mutex_lock("+mutex+");\n"+body+"pthread_mutex_unlock("+mutex+");\n",
			"if (!pthread_mutex_trylock("+mutex+")) {\n"+body+"pthread_mutex_unlock("+mutex+"); }\n",
			"pthread_mutex_lock(&m); "+pick("if (!x) pthread_cond_wait(&c, &m);", "if (!x) r = pthread_cond_timedwait(&c, &m, &late);")+" pthread_mutex_unlock(&m);\n",
			pick("pthread_rwlock_rdlock", "pthread_rwlock_wrlock")+"(&rw);\n"+body+"pthread_rwlock_unlock(&rw);\n",
		)
	}
	var text strings.Builder
	text.WriteString(prelude)
	threads := 2 + random.IntN(2)
	for i := range threads {
		if i == threads-1 {
			text.WriteString("int main(void) { struct box *p = calloc(1, sizeof *p); pthread_t t[2]; int r = 0;\n")
			text.WriteString("pthread_create(&t[0], 0, thread0, p);\n")
			if threads == 3 {
				text.WriteString("pthread_create(&t[1], 0, " + pick("thread0", "thread1", "thread1") + ", p);\n")
			}
		} else {
			fmt.Fprintf(&text, "void *thread%d(void *arg) { struct box *p = arg; int r = 0;\n", i)
		}
		for range 1 + random.IntN(7-2*threads) {
			text.WriteString(statement(4 - threads))
		}
		if i == threads-1 && random.IntN(4) > 0 {
			fmt.Fprintf(&text, "for (int i = 0; i < %d; i++) pthread_join(t[i], 0);\nassert(x + y + n != %d);\n", i, random.IntN(5))
		}
		text.WriteString("return 0; }\n")
	}
	return text.String()
}

// generateRepetitive writes a program in which many schedules lead to alike states: its threads loop,
// mostly under locks, and some start alike. Few of its assertions fail under most schedules.
func generateRepetitive(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	number := func(below int) string { return strconv.Itoa(random.IntN(below)) }
	work := func() string {
		v, w := pick("x", "y", "x", "n", "slots[1]"), pick("x", "y", "n")
		return pick(
			v+"++;", v+" += 2;", v+" = "+number(3)+";", v+" = "+w+" + 1;", v+" = !"+v+";", "r = "+v+";", "r += "+v+";", v+" = r;", v+" *= 2;",
			"assert("+v+" != "+number(7)+");", "assert(r + "+v+" < "+number(5)+" + 3);", "assert(r <= "+v+" + 2);",
			"if ("+v+" > "+number(3)+") "+w+"--;", "if (r == "+number(3)+") "+w+" = 0;", "hits += "+v+";", "if ("+v+") hits++;",
			pick("if (heddle_range(\"way\", 0, 1)) "+v+"++;", v+" += heddle_range(\"more\", 0, 1);", "slots["+v+" & 1]++;", "r = 6 / ("+v+" - 3);"),
		) + "\n"
	}
	statement := func() string {
		body := work()
		if random.IntN(2) == 0 {
			body += work()
		}
		locked := "pthread_mutex_lock(&m);\n" + body + "pthread_mutex_unlock(&m);\n"
		return pick(
			locked, locked, locked, locked, work(), work(), "r += atomic_fetch_add(&n, 1);\n",
			"for (int i = 0; i < 2; i++) {\n"+locked+"}\n",
			"__VERIFIER_atomic_begin();\n"+body+"__VERIFIER_atomic_end();\n",
			pick("pthread_rwlock_rdlock", "pthread_rwlock_wrlock")+"(&rw);\n"+body+"pthread_rwlock_unlock(&rw);\n",
			pick("sem_post(&s);\n", "sem_post(&s);\n", "sem_wait(&s);\n", "while (n == 1) {}\n", "while (atomic_exchange(&n, 1)) {}\n"+body+"n = 0;\n"),
			"pthread_mutex_lock(&m);\n"+pick(
				"while (x == 1) pthread_cond_wait(&c, &m);\n", "x = 2; pthread_cond_signal(&c);\n", "pthread_mutex_lock(&k); pthread_mutex_unlock(&k);\n",
				"while (y == 1) { pthread_mutex_unlock(&m); pthread_mutex_lock(&m); }\n", "while (x == 1) pthread_cond_timedwait(&c, &m, &late);\n",
			)+"pthread_mutex_unlock(&m);\n",
			pick("if (!pthread_mutex_trylock(&m)) {\n"+body+"pthread_mutex_unlock(&m); }\n", "pthread_mutex_lock(&k);\n"+locked+"pthread_mutex_unlock(&k);\n"),
		)
	}
	var text strings.Builder
	text.WriteString(prelude + "pthread_t t[3];\n")
	threads := 2 + random.IntN(2)
	for i := range 2 {
		fmt.Fprintf(&text, "void *thread%d(void *arg) { int r = 0;\n", i)
		for range 5 - threads + random.IntN(2) {
			text.WriteString(statement())
		}
		text.WriteString("return 0; }\n")
	}
	text.WriteString("int main(void) { int r = 0;\n" + pick("", "", "", "y = heddle_range(\"y\", 0, 2);\n"))
	for i := range threads {
		fmt.Fprintf(&text, "pthread_create(&t[%d], 0, thread%s, 0);\n%s", i, number(2), pick("", "", "", "", "", work()))
	}
	for _, i := range random.Perm(threads)[:threads-random.IntN(4)/3] {
		fmt.Fprintf(&text, "pthread_join(t[%d], 0);\n%s", i, pick("", "", "", "", "", "", statement()))
	}
	fmt.Fprintf(&text, "%sassert(x + y + n != %s);\nreturn 0; }\n", work(), number(9))
	return text.String()
}

// generateLocked writes a program that keeps each variable under one lock, and leaves stale values in arrays.
func generateLocked(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 3))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	number := func(below int) string { return strconv.Itoa(random.IntN(below)) }
	work := func() string {
		cell := pick("stack.cells", "stack.cells", "wide") + "[" + pick("stack.top", "stack.top", "i", "r & 3", number(4)) + "]"
		return pick(
			"if (stack.top < 3) stack.cells[stack.top++] = "+pick("i", "r", number(3))+";", "if (stack.top) r = stack.cells[--stack.top];",
			cell+" = "+pick("i", "r", "x", number(3))+";", cell+" = "+number(4)+";", cell+"++;", "r = "+cell+";", "assert("+cell+" != 2 + "+number(3)+");",
			"x = !x;", "if (x) "+cell+" = 3;", "if ("+cell+" == 1) x = 2;", "*(char *)&"+cell+" = "+number(2)+";", "r = 6 / ("+cell+" - 3);",
			pick("__builtin_memset(wide, 0, 12);", "__builtin_memmove(stack.cells, stack.cells + 1, 12);", "assert(r != 3);"),
		) + "\n"
	}
	statement := func() string {
		locked, other := "pthread_mutex_lock(&m);\n"+work()+pick("", work()), "pthread_mutex_lock(&k);\n"+pick("y++;", "r += y;", "slots[y & 1] = r;")+"\n"
		return pick(
			locked+"pthread_mutex_unlock(&m);\n", "for (int i = 0; i < 2; i++) {\n"+locked+"pthread_mutex_unlock(&m); }\n",
			"for (int i = 1; i < 3; i++) {\n"+locked+"pthread_mutex_unlock(&m); }\n",
			pick(other, locked+other+"pthread_mutex_unlock(&m);\n", other+locked+"pthread_mutex_unlock(&m);\n")+"pthread_mutex_unlock(&k);\n",
			pick("sem_post(&s);\n", "sem_post(&s); sem_wait(&s);\n", "if (!pthread_mutex_trylock(&m)) {\n"+work()+"pthread_mutex_unlock(&m); }\n"),
		)
	}
	var text strings.Builder
	text.WriteString(prelude + "struct { int cells[4], top; } stack; long wide[4];\n")
	threads := 2 + random.IntN(2)
	for i := range 2 {
		fmt.Fprintf(&text, "void *thread%d(void *arg) { int r = 0, i = 0;\n", i)
		for range 4 - threads + random.IntN(2) {
			text.WriteString(statement())
		}
		text.WriteString("return 0; }\n")
	}
	text.WriteString("int main(void) { int r = 0, i = 0; pthread_t t[3];\n" + work())
	for i := range threads {
		fmt.Fprintf(&text, "pthread_create(&t[%d], 0, thread%d, 0);\n", i, i%2)
	}
	for _, i := range random.Perm(threads) {
		fmt.Fprintf(&text, "pthread_join(t[%d], 0);\n%s", i, pick("", "", "", "", "", statement()))
	}
	text.WriteString(work() + "assert(stack.cells[" + number(3) + "] + r != " + number(5) + ");\nreturn 0; }\n")
	return text.String()
}

// generateVaried writes a program with many kinds of synchronization, which now and then breaks the locking discipline.
func generateVaried(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 4))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	work := func() string {
		n, cell := pick("0", "1", "2"), "cells["+pick("0", "1", "x & 1", "r & 1")+"]"
		return pick(
			"x = "+n+";", "r = x;", "assert(x + r != 2);", cell+" = "+n+" + r;", "r = "+cell+";", "assert("+cell+" != 2);",
			"if (!block) block = "+pick("malloc(8)", "calloc(2, 4)")+";", "if (block) block["+pick("0", "1")+"] = "+n+";", "if (block) r = block[0];",
			"free(block);"+pick("", " block = 0;", " block = 0;"), "r = strlen(text);", "text[r & 1] = "+pick("0", "'a'")+";", "sem_getvalue(&s, &r);",
			pick("if (x) pthread_cond_wait(&c, &m);", "pthread_cond_broadcast(&c);", "sem_init(&s, 0, "+n+");", "if (x == 1) exit(0);"),
		) + "\n"
	}
	section := func(text string) string { return "__VERIFIER_atomic_begin();\n" + text + "__VERIFIER_atomic_end();\n" }
	statement := func() string {
		if random.IntN(3) > 0 {
			return "pthread_mutex_lock(&m);\n" + work() + pick("", work()) + "pthread_mutex_unlock(&m);\n"
		}
		return pick(
			"sem_post(&s);\n", "sem_wait(&s);\n", "r = sem_trywait(&s);\n", "pthread_barrier_wait(&gate);\n", "pthread_once(&once, first);\n",
			"pthread_rwlock_wrlock(&shelf);\ny += r;\npthread_rwlock_unlock(&shelf);\n", "pthread_mutex_lock(&k);\nassert(r != 1);\n",
			"pthread_cond_broadcast(&c);\n", "if (r) pthread_exit(0);\n",
			pick(work(), section("pthread_mutex_lock(&k);\n"), section("sem_trywait(&s);\n"), "sem_init(&s, 0, 0);\n", "pthread_mutex_unlock(&m);\n",
				"pthread_rwlock_rdlock(&shelf);\nr = y;\npthread_rwlock_unlock(&shelf);\n"),
		)
	}
	var text strings.Builder
	text.WriteString(prelude + `#include <string.h>
int cells[2], *block; char text[3]; pthread_barrier_t gate; pthread_once_t once; pthread_rwlock_t shelf;
void first(void) {}
`)
	for i := range 2 {
		fmt.Fprintf(&text, "void *thread%d(void *arg) { int r = 0;\n%sreturn 0; }\n", i, statement()+statement()+pick("", statement()))
	}
	text.WriteString("int main(void) { int r = 0; pthread_t t[2];\nsem_init(&s, 0, " + pick("0", "1") + "); pthread_barrier_init(&gate, 0, 2);\n" + work())
	text.WriteString("pthread_create(&t[0], 0, thread0, 0);\npthread_create(&t[1], 0, thread1, 0);\n" + pick("", statement()))
	joined := "pthread_join(t[0], 0);\npthread_join(t[1], 0);\n" + work() + work()
	text.WriteString(pick(joined, joined, "pthread_detach(t[0]);\n", "pthread_join(t[1], 0);\n"+statement()) + "return 0; }\n")
	return text.String()
}
