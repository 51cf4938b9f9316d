package analysis

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"heddle/analysis/internal/engine"
	"heddle/analysis/internal/machine"
)

// unreduced runs every schedule and every variant of every step. It only takes a thread's start, which
// touches nothing, as soon as it can.
func unreduced(ctx context.Context, search *engine.Search) (engine.Outcome, error) {
	w := search.NewWorker(ctx, "unreduced")
	defer w.Close()
	var explore func() error
	explore = func() (err error) {
		enabled := w.AppendEnabled(nil)
		if len(enabled) == 0 {
			w.Conclude()
			w.Harvest(true)
		}
		if i := slices.IndexFunc(enabled, func(t *machine.Thread) bool { return t.Next.Kind == machine.Start }); i >= 0 {
			enabled = enabled[i : i+1]
		}
		if w.Executions() > mostUnreduced {
			return errTooLarge
		}
		mark := w.Mark()
		for _, t := range enabled {
			var variants engine.Variants
			for more := true; more && err == nil; {
				w.Step(t)
				variants.Observe(w)
				if err = explore(); err == nil {
					w.Restore(mark)
					more, err = variants.Next(w)
				}
			}
		}
		return err
	}
	return engine.Outcome{Exhaustive: true}, explore()
}

const mostUnreduced = 40_000

var errTooLarge = &InputError{"too large to search without reductions"}

// generate writes a small program of two or three threads, with one statement on each line.
func generate(seed uint64) string {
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
			"pthread_mutex_lock(&m); if (!x) pthread_cond_wait(&c, &m); pthread_mutex_unlock(&m);\n",
		)
	}
	var text strings.Builder
	text.WriteString(`#include <assert.h>
#include <heddle.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
void __VERIFIER_atomic_begin(void), __VERIFIER_atomic_end(void);
pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER, k = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t c = PTHREAD_COND_INITIALIZER;
int x, y, slots[2]; atomic_int n;
union { short whole; char part[2]; } bytes;
struct box { int field; };
`)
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

// answers lists a report's bugs and pairs. A race, a deadlock or a livelock can be blamed on
// several lines, so only its kind counts.
func answers(report *Report) map[string]bool {
	found := map[string]bool{}
	for _, f := range report.Findings {
		if f.Kind == "race" || f.Kind == "deadlock" || f.Kind == "livelock" {
			f.At.Line = 0
		}
		found[fmt.Sprintf("%s at %d", f.Kind, f.At.Line)] = true
	}
	for _, p := range report.Pairs {
		if p.Witness != nil {
			found[fmt.Sprintf("pair %s %d>%d", p.Variable, p.Write.Line, p.Read.Line)] = true
		}
	}
	return found
}

// TestEnginesAgreeWithAnUnreducedSearch takes more seeds from $HEDDLE_SEEDS, as FROM:TO.
func TestEnginesAgreeWithAnUnreducedSearch(t *testing.T) {
	from, to := uint64(0), uint64(40)
	if seeds := os.Getenv("HEDDLE_SEEDS"); seeds != "" {
		if _, err := fmt.Sscanf(seeds, "%d:%d", &from, &to); err != nil {
			t.Fatal(err)
		}
	}
	compared := 0
	for seed := from; seed < to; seed++ {
		text := generate(seed)
		program, err := Compile(t.Context(), []Source{{Name: "seed.c", Content: []byte(text)}}, Options{})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		// Reductions differ with the question, so each seed asks another.
		checks := [][]string{nil, nil, {"assert"}, {"race"}, {"deadlock"}, {"memory"}, {"assert", "livelock"}}[seed%7]
		options, pairs := Options{All: true, Jobs: 1, Checks: checks, Timeout: time.Minute}, seed%3 == 0
		truth, err := program.searchWith(t.Context(), unreduced, options, pairs, time.Now())
		if err != nil || truth.Stopped != StoppedFinished {
			continue
		}
		compared++
		want := answers(truth)
		for _, options.Engine = range Engines {
			report, err := program.search(t.Context(), options, pairs, time.Now())
			if err != nil {
				t.Fatalf("seed %d, %s: %v", seed, options.Engine, err)
			}
			got, wrong := answers(report), false
			for answer := range got {
				wrong = wrong || !want[answer]
			}
			if proves := slices.Contains([]string{"auto", "prune", "unfold"}, options.Engine); proves {
				wrong = wrong || len(got) != len(want) || report.Verdict != truth.Verdict || report.PairsComplete != pairs
			}
			if wrong {
				t.Errorf("seed %d, %s on %v: %s (%s)\n got %q\nwant %q\n%s", seed, options.Engine, checks, report.Verdict, report.Reason,
					slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)), text)
			}
		}
	}
	if compared < int(to-from)/2 {
		t.Errorf("only %d programs were small enough to compare", compared)
	}
}
