package jobs

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"heddle/analysis"
	"heddle/internal/store"
)

// job is a run that a worker has taken.
type job struct {
	run       store.Run
	cancel    func()
	cancelled chan struct{}
	ended     chan struct{}
}

// execute takes a job to its end, or back to the queue if the server is stopping.
func (r *Runner) execute(serving context.Context, j *job) {
	ctx, stop := context.WithCancel(serving)
	defer stop()
	go func() {
		select {
		case <-j.cancelled:
			stop()
		case <-ctx.Done():
		}
	}()
	report, err := r.search(ctx, j.run)

	storing := context.WithoutCancel(ctx)
	interrupted := ctx.Err() != nil && (err != nil || report.Stopped == analysis.StoppedCancelled)
	switch {
	case interrupted && !isClosed(j.cancelled):
		err = r.store.Requeue(storing, j.run.ID, j.run.Crashes)
	case err == nil:
		if err = r.store.Finish(storing, j.run.ID, report); err != nil {
			err = fmt.Errorf("the results could not be stored: %w", err)
		}
	case interrupted:
		err = r.store.Abandon(storing, j.run.ID, store.Cancelled, "")
	}
	if err != nil {
		r.fail(serving, j.run.ID, err)
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// fail keeps trying, as on a full disk, since the run would otherwise seem to go on for ever.
func (r *Runner) fail(serving context.Context, id string, cause error) {
	r.config.Log.Error("run failed", "run", id, "error", cause)
	for {
		err := r.store.Abandon(context.WithoutCancel(serving), id, store.Failed, cause.Error())
		if err == nil {
			return
		}
		r.config.Log.Error("cannot store a run's failure", "run", id, "error", err)
		select {
		case <-time.After(retryDelay):
		case <-serving.Done():
			return
		}
	}
}

// search analyses a run, and stores the traces of its findings. A panic fails this run alone.
func (r *Runner) search(ctx context.Context, run store.Run) (report *analysis.Report, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r.config.Log.Error("run panicked", "run", run.ID, "stack", string(debug.Stack()))
			report, err = nil, fmt.Errorf("a fault in Heddle, not in the program, ended the analysis: %v", cause)
		}
	}()
	program, err := r.program(ctx, run)
	if err != nil {
		return nil, err
	}
	options := run.Options
	options.Jobs = max(1, runtime.GOMAXPROCS(0)/r.config.Workers)
	record, stopRecording := r.recordProgress(ctx, run.ID)
	defer stopRecording()
	options.Progress = record
	if report, err = r.config.Analyzer(program, ctx, options); err != nil {
		return nil, err
	}
	r.storeTraces(ctx, run, program, report)
	return report, nil
}

// program compiles again if the run was queued by a release whose lowered code this one cannot read.
func (r *Runner) program(ctx context.Context, run store.Run) (*analysis.Program, error) {
	code, err := r.store.Program(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	if program, err := analysis.LoadProgram(code); err == nil {
		return program, nil
	}
	sources, err := r.store.Sources(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	program, code, err := r.compile(ctx, sources, run.Options)
	if err != nil {
		return nil, err
	}
	return program, r.store.PutProgram(ctx, run.ID, code)
}
