// Package jobs runs analyses in goroutines. The queue is in the store, so a run that was accepted
// outlives the process.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"heddle/analysis"
	"heddle/internal/store"
)

const (
	// maxCrashes is how often the server may die during one run before the run is blamed for it.
	maxCrashes = 3
	// retryDelay is how long a worker rests when the store fails, as on a full disk.
	retryDelay = time.Second
)

// Analyzer does a run's analysis, as (*analysis.Program).Pairs does in this process.
type Analyzer func(*analysis.Program, context.Context, analysis.Options) (*analysis.Report, error)

// Config sizes a Runner.
type Config struct {
	Workers     int // runs at once
	QueueLength int // runs that may wait
	Log         *slog.Logger
	Analyzer    Analyzer // if set, it stands in for the analysis in this process
}

// Runner is safe for concurrent use.
type Runner struct {
	config    Config
	store     *store.Store
	compilers chan struct{} // a slot for each compiler that may run
	recorders chan struct{} // a slot for each trace that may be made on request
	submitted chan struct{} // wakes idle workers

	mutex  sync.Mutex // held while a run leaves the queue
	active map[string]*job
}

// New takes back the runs that an earlier process died on. Nothing starts until Work.
func New(ctx context.Context, db *store.Store, config Config) (*Runner, error) {
	interrupted, err := db.Running(ctx)
	if err != nil {
		return nil, err
	}
	for _, run := range interrupted {
		if crashes := run.Crashes + 1; crashes < maxCrashes {
			err = db.Requeue(ctx, run.ID, crashes)
		} else {
			err = db.Abandon(ctx, run.ID, store.Failed, fmt.Sprintf("The server died %d times during this run, so it was not started again.", crashes))
		}
		if err != nil {
			return nil, err
		}
	}
	if config.Analyzer == nil {
		config.Analyzer = (*analysis.Program).Pairs
	}
	return &Runner{
		config:    config,
		store:     db,
		compilers: make(chan struct{}, runtime.GOMAXPROCS(0)),
		recorders: make(chan struct{}, runtime.GOMAXPROCS(0)),
		submitted: make(chan struct{}, config.Workers),
		active:    map[string]*job{},
	}, nil
}

// Submit compiles a program and queues it. Compiling first puts any fault in the input before its
// author at once, and keeps it out of the queue.
func (r *Runner) Submit(ctx context.Context, submission store.Submission) (id string, err error) {
	if err := r.Ready(ctx); err != nil {
		return "", err
	}
	_, code, err := r.compile(ctx, submission.Sources, submission.Options)
	if err != nil {
		return "", err
	}
	if id, err = r.store.Enqueue(ctx, submission, code, r.config.QueueLength); err != nil {
		return "", err
	}
	select {
	case r.submitted <- struct{}{}:
	default: // every worker is due to look already
	}
	return id, nil
}

// Ready reports why a run could not be queued now, or nil if one could.
func (r *Runner) Ready(ctx context.Context) error {
	waiting, err := r.store.QueueLength(ctx)
	if err == nil && waiting >= r.config.QueueLength {
		return store.ErrQueueFull
	}
	return err
}

func (r *Runner) compile(ctx context.Context, sources []analysis.Source, options analysis.Options) (*analysis.Program, []byte, error) {
	select {
	case r.compilers <- struct{}{}:
		defer func() { <-r.compilers }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	program, err := analysis.Compile(ctx, sources, options)
	if err != nil {
		return nil, nil, err
	}
	code, err := program.MarshalBinary()
	return program, code, err
}

// Cancel ends a run, and returns when it has ended. One that had started keeps what it found.
func (r *Runner) Cancel(ctx context.Context, id string) error {
	running, err := r.withdraw(ctx, id)
	if running == nil {
		return err
	}
	running.cancel()
	select {
	case <-running.ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// withdraw takes a run out of the queue, or returns its job if a worker has it.
func (r *Runner) withdraw(ctx context.Context, id string) (*job, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if running := r.active[id]; running != nil {
		return running, nil
	}
	run, err := r.store.Run(ctx, id)
	if err != nil || run.Status.Ended() {
		return nil, err
	}
	return nil, r.store.Abandon(ctx, id, store.Cancelled, "")
}

// Work runs the queue until ctx is cancelled, and then puts the runs in progress back in it.
func (r *Runner) Work(ctx context.Context) {
	var workers sync.WaitGroup
	for range r.config.Workers {
		workers.Go(func() {
			for ctx.Err() == nil {
				r.workOnce(ctx)
			}
		})
	}
	workers.Wait()
}

func (r *Runner) workOnce(ctx context.Context) {
	next, err := r.claim(ctx)
	if err == nil {
		r.execute(ctx, next)
		r.release(next)
		return
	}
	var retry <-chan time.Time
	if !errors.Is(err, store.ErrNotFound) && ctx.Err() == nil {
		r.config.Log.Error("cannot start a run", "error", err)
		retry = time.After(retryDelay)
	}
	select {
	case <-r.submitted:
	case <-retry:
	case <-ctx.Done():
	}
}

func (r *Runner) claim(ctx context.Context) (*job, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	run, err := r.store.NextQueued(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.store.Start(ctx, run.ID); err != nil {
		return nil, err
	}
	next := &job{run: run, cancelled: make(chan struct{}), ended: make(chan struct{})}
	next.cancel = sync.OnceFunc(func() { close(next.cancelled) })
	r.active[run.ID] = next
	return next, nil
}

func (r *Runner) release(done *job) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.active, done.run.ID)
	close(done.ended)
}
