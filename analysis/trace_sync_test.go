package analysis_test

import (
	"testing"

	"heddle/analysis"
)

func TestTraceTellsWhatCameOfEachSyncCall(t *testing.T) {
	program := tracedProgram(t, `#include <semaphore.h>
pthread_mutex_t m; pthread_cond_t c; pthread_rwlock_t l; pthread_barrier_t b; pthread_once_t o; sem_t s;
void prepare(void) {}
void *other(void *arg) {
	struct timespec past = {0};
	pthread_mutex_timedlock(&m, &past);
	pthread_rwlock_trywrlock(&l);
	pthread_rwlock_rdlock(&l);
	sem_trywait(&s);
	pthread_once(&o, prepare);
	pthread_cond_broadcast(&c);
	pthread_barrier_wait(&b);
	sem_post(&s);
	return arg;
}
int main(void) {
	pthread_t t;
	struct timespec past = {0};
	sem_init(&s, 0, 1);
	pthread_barrier_init(&b, 0, 2);
	pthread_create(&t, 0, other, 0);
	pthread_mutex_lock(&m);
	pthread_cond_timedwait(&c, &m, &past);
	pthread_rwlock_rdlock(&l);
	sem_wait(&s);
	pthread_once(&o, prepare);
	pthread_barrier_wait(&b);
	pthread_rwlock_unlock(&l);
}`)
	trace := traceOf(t, program)
	wantTold(t, trace,
		"main: initialize s", "main: initialize b", "main: create other", "main: lock m", "main: wait on c, time out on c, lock m",
		"main: read-lock l", "main: take from s", "main: begin once o", "main: finish once o", "main: arrive at b",
		"-- blocked",
		"other: time out on m", "other: fail to write-lock l", "other: read-lock l", "other: fail to take from s", "other: skip once o",
		"other: broadcast c, wakes nobody", "other: arrive at b, wakes main", "other: post s", "other: end",
		"-- ended",
		"main: leave b", "main: unlock l", "main: end the process",
	)
	values := finalValues(trace)
	for name, want := range map[string]string{"m": "held by main", "l": "1 reader", "s": "1", "o": "done", "b": "0 waiting"} {
		if values[name] != want {
			t.Errorf("%s ends as %q, want %q", name, values[name], want)
		}
	}
}

// The library waits in an atomic section where a thread may be cancelled, which is no concern of the reader's.
func TestTraceTellsAWaitThatCanBeCancelled(t *testing.T) {
	program := tracedProgram(t, `#include <semaphore.h>
sem_t s;
void *other(void *arg) { sem_wait(&s); return arg; }
int main(int count, char **args) {
	pthread_t t;
	sem_init(&s, 0, 0);
	pthread_create(&t, 0, other, 0);
	if (count > 1) pthread_cancel(t);
	pthread_join(t, 0);
}`)
	trace, err := program.TraceFinding(t.Context(), analysis.Options{}, firstFinding(t, program, analysis.Options{}))
	if err != nil {
		t.Fatal(err)
	}
	if waits := trace.Failure.Waits; len(waits) != 2 || waits[0].Reason != "waits on s" || waits[1].Reason != "waits for other to end" {
		t.Errorf("the waits are %+v", waits)
	}
}
