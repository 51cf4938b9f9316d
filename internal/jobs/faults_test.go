package jobs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"heddle/analysis"
	"heddle/internal/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func eventually(holds func() bool) {
	for !holds() {
		time.Sleep(time.Millisecond)
	}
}

// whileDraining makes an analysis wait until the runner has been told to stop.
func whileDraining(r *Runner, analyze Analyzer) (begun <-chan struct{}) {
	signal := make(chan struct{}, 1)
	r.config.Drain = time.Hour
	r.config.Analyzer = func(program *analysis.Program, ctx context.Context, options analysis.Options) (*analysis.Report, error) {
		signal <- struct{}{}
		eventually(r.stopping.Load)
		return analyze(program, ctx, options)
	}
	return signal
}

func TestDrainEndsTheRunInProgressAndStartsNoOther(t *testing.T) {
	db := openStore(t)
	r := newRunner(t, db)
	begun := whileDraining(r, (*analysis.Program).Pairs)
	first, second := must(r.Submit(t.Context(), submission(failing))), must(r.Submit(t.Context(), submission(failing)))
	stop := work(t, r)
	<-begun
	stop()
	wantBug(t, must(db.Run(t.Context(), first)))
	if run := must(db.Run(t.Context(), second)); run.Status != store.Queued || run.LastEvent != 1 {
		t.Errorf("the run that waited is %+v", run)
	}
	if _, err := r.Submit(t.Context(), submission(failing)); !errors.Is(err, ErrStopping) {
		t.Errorf("a new run: %v", err)
	}
}

func TestSolverThatIsStoppedWithTheServerFailsNoRun(t *testing.T) {
	db := openStore(t)
	r := newRunner(t, db)
	begun := whileDraining(r, func(*analysis.Program, context.Context, analysis.Options) (*analysis.Report, error) {
		return nil, errors.New("the solver ended")
	})
	id := must(r.Submit(t.Context(), submission(failing)))
	stop := work(t, r)
	<-begun
	stop()
	if run := must(db.Run(t.Context(), id)); run.Status != store.Queued || run.Crashes != 0 {
		t.Errorf("got %+v", run)
	}
}

func TestPanicOnAnotherGoroutineFailsOneRunWithoutItsStack(t *testing.T) {
	db := openStore(t)
	r := newRunner(t, db)
	r.config.Analyzer = func(program *analysis.Program, ctx context.Context, options analysis.Options) (*analysis.Report, error) {
		options.Progress = func(analysis.Progress) { panic("nil map") }
		return program.Pairs(ctx, options)
	}
	work(t, r)
	run := ended(t, db, must(r.Submit(t.Context(), submission(failing))))
	if run.Status != store.Failed || !strings.HasSuffix(run.Error, "ended the analysis: nil map") {
		t.Errorf("got %+v", run)
	}
}

func TestLastAttemptGoesAlone(t *testing.T) {
	ctx, db := t.Context(), openStore(t)
	var ids []string
	for _, crashes := range []int{0, maxCrashes - 1, 0, 0} {
		id := must(db.Enqueue(ctx, submission(failing), []byte("never loaded"), 10))
		check(db.Requeue(ctx, id, crashes))
		ids = append(ids, id)
	}
	r := newRunner(t, db)
	for i, id := range ids[:2] {
		only := must(r.claim(ctx))
		if _, err := r.claim(ctx); only.run.ID != id || !errors.Is(err, errIdle) {
			t.Fatalf("beside run %d, a claim gives %v", i, err)
		}
		r.release(only)
	}
	must(r.claim(ctx))
	if _, err := r.claim(ctx); err != nil {
		t.Errorf("afterwards, two at once: %v", err)
	}
}

func TestRunThatStartsOverLosesTheTracesOfItsLastAttempt(t *testing.T) {
	ctx, db := t.Context(), openStore(t)
	id := must(db.Enqueue(ctx, submission(failing), []byte("never loaded"), 1))
	check(errors.Join(db.Start(ctx, id), db.PutTrace(ctx, id, "finding-0", []byte("of another finding"))))
	newRunner(t, db)
	if _, err := db.Trace(ctx, id, "finding-0"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestSteeringStopsAtItsLimit(t *testing.T) {
	ctx, db := t.Context(), openStore(t)
	r := newRunner(t, db)
	work(t, r)
	run := ended(t, db, must(r.Submit(ctx, submission(failing))))
	from, steering := &analysis.Trace{}, analysis.Steering{Thread: analysis.KeepSchedule}
	name, _, err := r.Steer(ctx, run, from, steering)
	check(err)
	r.maxSteeredBytes = len(must(db.Trace(ctx, run.ID, name)))
	if _, _, err := r.Steer(ctx, run, from, steering); !strings.Contains(fmt.Sprint(err), "at their limit") {
		t.Errorf("got %v", err)
	}
}

func TestCompilingStopsAtItsLimit(t *testing.T) {
	r := newRunner(t, openStore(t))
	r.maxCompileTime = time.Microsecond
	_, err := r.Submit(t.Context(), submission(failing))
	if refused, ok := errors.AsType[*analysis.InputError](err); !ok || !strings.Contains(refused.Message, "compiling took longer than the limit") {
		t.Errorf("got %v", err)
	}
}

func TestRetentionDeletesARunAfterItsEnd(t *testing.T) {
	db := openStore(t)
	r := newRunner(t, db)
	r.config.Retain = 50 * time.Millisecond
	id := must(r.Submit(t.Context(), submission(failing)))
	work(t, r)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(r.config.Retain) {
		if _, err := db.Run(t.Context(), id); errors.Is(err, store.ErrNotFound) {
			return
		}
	}
	t.Error("the run is still there")
}
