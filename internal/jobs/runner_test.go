package jobs

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"heddle/analysis"
	"heddle/internal/store"
)

const failing = "#include <assert.h>\nint main(void) { assert(0); }\n"

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func openStore(t *testing.T) *store.Store {
	db := must(store.Open(t.Context(), t.TempDir()))
	t.Cleanup(func() { check(db.Close()) })
	return db
}

func newRunner(t *testing.T, db *store.Store) *Runner {
	return must(New(t.Context(), db, Config{Workers: 1, QueueLength: 8, Log: slog.New(slog.DiscardHandler)}))
}

func work(t *testing.T, r *Runner) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var working sync.WaitGroup
	working.Go(func() { r.Work(ctx) })
	stop = func() {
		cancel()
		working.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func submission(text string) store.Submission {
	return store.Submission{Sources: []analysis.Source{{Name: "main.c", Content: []byte(text)}}}
}

func ended(t *testing.T, db *store.Store, id string) store.Run {
	check(db.Follow(t.Context(), id, 0, func(store.Event) error { return nil }))
	return must(db.Run(t.Context(), id))
}

func wantBug(t *testing.T, run store.Run) {
	t.Helper()
	if run.Status != store.Done || run.Summary.Verdict != analysis.Bug {
		t.Errorf("want a bug, got %+v", run)
	}
}

// holdAnalyses delays each analysis until it is cancelled, and tells when one has begun.
func holdAnalyses(r *Runner) (begun <-chan struct{}) {
	signal := make(chan struct{}, 1)
	r.config.Analyzer = func(_ *analysis.Program, ctx context.Context, _ analysis.Options) (*analysis.Report, error) {
		signal <- struct{}{}
		<-ctx.Done()
		return &analysis.Report{Verdict: analysis.Unknown, Stopped: analysis.StoppedCancelled}, nil
	}
	return signal
}

func TestFindingsHaveTheirTracesWhenARunEnds(t *testing.T) {
	db := openStore(t)
	r := newRunner(t, db)
	work(t, r)
	id := must(r.Submit(t.Context(), submission(failing)))
	wantBug(t, ended(t, db, id))
	trace := must(analysis.DecodeTrace(bytes.NewReader(must(db.Trace(t.Context(), id, "finding-0")))))
	if trace.Failure == nil || trace.Sites[trace.Failure.Site].Line != 2 {
		t.Errorf("the trace ends in %+v", trace.Failure)
	}
}

func TestPanicFailsOneRunAlone(t *testing.T) {
	db := openStore(t)
	r := newRunner(t, db)
	r.config.Analyzer = func(*analysis.Program, context.Context, analysis.Options) (*analysis.Report, error) {
		r.config.Analyzer = (*analysis.Program).Pairs
		panic("index out of range")
	}
	first, second := must(r.Submit(t.Context(), submission(failing))), must(r.Submit(t.Context(), submission(failing)))
	work(t, r)
	if run := ended(t, db, first); run.Status != store.Failed || !strings.Contains(run.Error, "index out of range") {
		t.Errorf("the run that panicked is %+v", run)
	}
	wantBug(t, ended(t, db, second))
}

func submitAs(t *testing.T, r *Runner, client, text string) (string, error) {
	from := submission(text)
	from.Client, from.Title = client, client
	return r.Submit(t.Context(), from)
}

func TestNoClientFillsTheQueueAndAFullOneRefusesUntilARunLeaves(t *testing.T) {
	db := openStore(t)
	r := newRunner(t, db)
	r.config.QueueLength = 4
	if _, err := submitAs(t, r, "a", "no C"); err == nil {
		t.Fatal("a bad program was taken")
	}
	first := must(submitAs(t, r, "a", failing))
	for i, step := range []struct {
		client string
		want   error
	}{{"a", nil}, {"a", ErrShareFull}, {"b", nil}, {"b", ErrShareFull}, {"c", nil}, {"d", store.ErrQueueFull}} {
		if _, err := submitAs(t, r, step.client, failing); !errors.Is(err, step.want) {
			t.Errorf("step %d gives %v, want %v", i, err, step.want)
		}
	}
	check(r.Cancel(t.Context(), first))
	if err, run := r.Ready(t.Context()), ended(t, db, first); err != nil || run.Status != store.Cancelled {
		t.Errorf("after a cancel, Ready gives %v and the run is %s", err, run.Status)
	}
}

func TestClientsTakeTurns(t *testing.T) {
	r := newRunner(t, openStore(t))
	r.config.QueueLength = 20
	var order string
	for _, step := range "aaaab..c...." { // a client submits, or at a dot a worker starts a run
		if step != '.' {
			must(submitAs(t, r, string(step), "int main(void) {}"))
		} else {
			order += must(r.claim(t.Context())).run.Title
		}
	}
	if order != "abacaa" || len(r.turns.clients)+len(r.turns.tickets)+r.turns.arriving > 0 {
		t.Errorf("the runs start in the order %s, and leave %v and %v", order, r.turns.clients, r.turns.tickets)
	}
}

func TestCancelKeepsTheReport(t *testing.T) {
	db := openStore(t)
	r := newRunner(t, db)
	begun := holdAnalyses(r)
	work(t, r)
	id := must(r.Submit(t.Context(), submission(failing)))
	<-begun
	check(r.Cancel(t.Context(), id))
	if run := must(db.Run(t.Context(), id)); run.Status != store.Cancelled || run.Summary == nil {
		t.Errorf("got %+v", run)
	}
}

func TestShutdownNeverCountsAgainstARun(t *testing.T) {
	db := openStore(t)
	id := must(newRunner(t, db).Submit(t.Context(), submission(failing)))
	for range maxCrashes + 1 {
		r := newRunner(t, db)
		begun, stop := holdAnalyses(r), work(t, r)
		<-begun
		stop()
	}
	work(t, newRunner(t, db))
	wantBug(t, ended(t, db, id))
}

func TestCrashedRunStartsAgainButNotForEver(t *testing.T) {
	for crashes, want := range map[int]store.Status{maxCrashes - 1: store.Done, maxCrashes: store.Failed} {
		db := openStore(t)
		r := newRunner(t, db)
		id := must(r.Submit(t.Context(), submission(failing)))
		for range crashes {
			must(r.claim(t.Context())) // and die, leaving it marked as running
			r = newRunner(t, db)
		}
		work(t, r)
		if run := ended(t, db, id); run.Status != want {
			t.Errorf("after %d crashes the run is %+v, want %s", crashes, run, want)
		}
	}
}

func TestRunQueuedByAnotherReleaseIsCompiledAgain(t *testing.T) {
	db := openStore(t)
	id := must(db.Enqueue(t.Context(), submission(failing), []byte("code in another format"), 1))
	work(t, newRunner(t, db))
	wantBug(t, ended(t, db, id))
}
