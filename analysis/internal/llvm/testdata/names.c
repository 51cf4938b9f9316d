// Each comment lists, in order, what the line's accesses and pointer arguments are called.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct node { int value; struct node *next; };
typedef struct { pthread_mutex_t lock; int head, items[8]; struct node nodes[2]; } queue;
struct flags { unsigned a : 3; int b : 7; unsigned c : 5; union { int whole; float real; }; };
struct packet { int length; char data[]; };

struct { int first, second; } g;
queue shared, queues[3];
struct flags bits;
int slots[4], grid[3][5], *cursor, **table;
pthread_mutex_t locks[2];
_Thread_local struct node mine;
atomic_int counter;
extern int elsewhere[];
void use(void *);
struct node *front(void) { return 0; }

void globals(int i, int j) {
	g.first = 1;                // g.first
	g.second = slots[2];        // slots[2], g.second
	slots[0] = slots[i];        // slots[i], slots[0]
	slots[(i + 1) % 4] = 0;     // slots[(i + 1) % 4]
	slots[g.first] = 0;         // g.first, slots[g.first]
	grid[i][j] = grid[1][2];    // grid[1][2], grid[i][j]
	grid[0][j] = 0;             // grid[0][j]
	queues[i].items[j] = 0;     // queues[i].items[j]
	shared.nodes[1].next = 0;   // shared.nodes[1].next
	mine.next = 0;              // mine.next
	elsewhere[i] = 0;           // elsewhere[i]
	*cursor = cursor[3];        // cursor, cursor[3], cursor, *cursor
	**table = table[i][j];      // table, table[i], table[i][j], table, *table, **table
	atomic_fetch_add(&counter, 1); // counter
}

void pointers(struct node *n, queue *q, void *arg, struct packet *p, int (*row)[5], int i) {
	n->next->value = 1;         // n->next, n->next->value
	n[1].value = n[i].value;    // n[i].value, n[1].value
	q->items[q->head] = 0;      // q->head, q->items[q->head]
	((queue *)arg)->head = 0;   // ((queue *)arg)->head
	*(int *)arg = 0;            // *arg
	p->data[i] = p->data[7];    // p->data[7], p->data[i]
	(*row)[i] = 0;              // (*row)[i]
	front()->value = 0;         // front()->value
	*n = shared.nodes[0];       // *n
	struct node copy = *n;      // *n
	static int calls;
	calls = copy.value;         // copy.value, calls
}

int members(void) {
	bits.b = 1;                 // bits.b, bits.b
	bits.a = 1;                 // bits.a, bits.a
	bits.real = bits.whole;     // bits.whole, bits.real
	return bits.a + bits.b + bits.c; // bits.a, bits.b, bits.c
}

void arguments(queue *q, pthread_mutex_t *m, int i) {
	pthread_t threads[2];
	pthread_mutex_lock(&q->lock);        // q->lock
	pthread_mutex_lock(m);               // *m
	pthread_mutex_lock(&shared.lock);    // shared.lock
	pthread_mutex_lock(&locks[0]);       // locks[0]
	pthread_mutex_lock(locks + i);       // locks[i]
	pthread_mutex_lock(&queues[i].lock); // queues[i].lock
	pthread_create(&threads[0], 0, 0, q); // threads[0], *q
	use(&shared);                        // shared
	use(q->items);                       // q->items
}
