package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"heddle/analysis"
	"heddle/internal/store"
)

// maxCompileTime is for all of a program's files together.
const maxCompileTime = 3 * time.Minute

// ErrStopping means that the runner is draining, and takes no more runs.
var ErrStopping = errors.New("the server is stopping")

// Submit compiles a program and queues it. Compiling first puts any fault in the input before its
// author at once, and keeps it out of the queue.
func (r *Runner) Submit(ctx context.Context, submission store.Submission) (id string, err error) {
	// Those that wait for the compiler count too, so that nobody waits only to be refused.
	ahead := r.arriving.Add(1) - 1
	defer r.arriving.Add(-1)
	if err := r.checkRoom(ctx, int(ahead)); err != nil {
		return "", err
	}
	_, code, err := r.compile(ctx, submission.Sources, submission.Options)
	if err != nil {
		return "", err
	}
	defer r.wake()
	if id, err = r.store.Enqueue(ctx, submission, code, r.config.QueueLength); err != nil {
		return "", err
	}
	r.config.Log.Info("run queued", "run", id, "files", len(submission.Sources))
	return id, nil
}

// Ready reports why a run could not be taken now, or nil if one could.
func (r *Runner) Ready(ctx context.Context) error {
	if _, err := analysis.FindCompiler(""); err != nil {
		return err
	}
	return r.checkRoom(ctx, int(r.arriving.Load()))
}

func (r *Runner) checkRoom(ctx context.Context, arriving int) error {
	if r.stopping.Load() {
		return ErrStopping
	}
	waiting, err := r.store.QueueLength(ctx)
	if err != nil {
		return err
	}
	if waiting+arriving >= r.config.QueueLength {
		return store.ErrQueueFull
	}
	return r.store.CheckRoom()
}

func (r *Runner) compile(ctx context.Context, sources []analysis.Source, options analysis.Options) (*analysis.Program, []byte, error) {
	select {
	case r.compilers <- struct{}{}:
		defer func() { <-r.compilers }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	tooSlow := &analysis.InputError{Message: fmt.Sprintf("compiling took longer than the limit of %.0f minutes", r.maxCompileTime.Minutes())}
	ctx, cancel := context.WithTimeoutCause(ctx, r.maxCompileTime, tooSlow)
	defer cancel()
	program, err := analysis.Compile(ctx, sources, options)
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	} else if err != nil {
		return nil, nil, err
	}
	code, err := program.MarshalBinary()
	return program, code, err
}
