package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"heddle/analysis/internal/machine"
)

// Entrant is an engine that shares a search with others.
type Entrant struct {
	Engine Engine
	Share  int64 // of the work
	Lead   int64 // the work that it may do before others start, in instructions
}

// Share runs engines side by side, Jobs at a time, until one has a proof or all are done.
//
// They take turns by the work that they have done and not by the clock, so with one job a search
// goes the same way each time. Only a turn that takes far longer than its work suggests, as on a hard
// query, is charged by the clock.
func (s *Search) Share(ctx context.Context, entrants []Entrant) (Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rota := &rota{}
	searches := make([]*Search, len(entrants))
	for i, entrant := range entrants {
		own := &turn{rota: rota, order: i, share: entrant.Share, used: -entrant.Lead / entrant.Share, granted: make(chan struct{}, 1)}
		rota.waiting = append(rota.waiting, own)
		searches[i] = &Search{Question: s.Question, discoveries: s.discoveries, turn: own}
		searches[i].Machine.MemoryLimit /= 2 // few engines are ever large at once
	}
	outcomes, failures := make([]Outcome, len(entrants)), make([]error, len(entrants))
	proved := func(i int) bool { return outcomes[i].Exhaustive && len(searches[i].Notices().Gaps) == 0 }
	// No other engine gets past what is unsupported either.
	covered := func(i int) bool {
		return outcomes[i].Exhaustive && !slices.ContainsFunc(searches[i].Notices().Gaps, func(gap machine.Gap) bool { return gap.Kind != machine.Unsupported })
	}
	var running sync.WaitGroup
	for i, entrant := range entrants {
		running.Go(func() {
			searches[i].turn.await()
			defer rota.pass(nil)
			if ctx.Err() == nil {
				outcomes[i], failures[i] = guard(ctx, entrant.Engine, searches[i])
			}
			if covered(i) || failures[i] != nil {
				cancel()
			}
		})
	}
	for range min(max(s.Jobs, 1), len(entrants)) {
		rota.pass(nil)
	}
	running.Wait()

	var outcome Outcome
	for i := range entrants {
		if proved(i) {
			s.notices = searches[i].Notices()
			return outcomes[i], errors.Join(failures...)
		}
		s.notices.Merge(searches[i].Notices())
		outcome.Shortfall = cmp.Or(outcome.Shortfall, outcomes[i].Shortfall)
	}
	return outcome, errors.Join(failures...)
}

// guard turns a panic into an error, since nothing above this goroutine could recover from it.
func guard(ctx context.Context, run Engine, s *Search) (outcome Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return run(ctx, s)
}

// rota hands each free core to the waiting engine that has had least of its share.
type rota struct {
	mutex   sync.Mutex
	waiting []*turn
}

// turn is one engine's place in a rota.
type turn struct {
	rota    *rota
	order   int
	share   int64
	used    int64 // work, divided by share
	spent   int64 // in this turn
	began   time.Time
	granted chan struct{}
}

const (
	turnWork = 200_000
	// slowTurn is far more than turnWork takes, even on a busy machine.
	slowTurn           = 100 * time.Millisecond
	workPerMicrosecond = 100
)

// pass gives up a core. An engine that wants more joins those who wait, and may get it back.
func (r *rota) pass(from *turn) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if from != nil {
		r.waiting = append(r.waiting, from)
	}
	if len(r.waiting) == 0 {
		return
	}
	next := slices.MinFunc(r.waiting, func(a, b *turn) int { return cmp.Or(cmp.Compare(a.used, b.used), a.order-b.order) })
	r.waiting = slices.DeleteFunc(r.waiting, func(t *turn) bool { return t == next })
	next.granted <- struct{}{}
}

// GiveUpLead has the engine take turns with the others from now on.
func (w *Worker) GiveUpLead() {
	if t := w.Search.turn; t != nil && t.used < 0 {
		t.used = 0
		t.spend(turnWork)
	}
}

func (t *turn) await() {
	<-t.granted
	t.began = time.Now()
}

// spend counts work, and waits for another turn when this one is used up.
func (t *turn) spend(work int64) {
	if t == nil {
		return
	}
	if t.spent += work; t.spent < turnWork {
		return
	}
	if took := time.Since(t.began); took > slowTurn {
		t.spent = max(t.spent, took.Microseconds()*workPerMicrosecond)
	}
	t.used, t.spent = t.used+t.spent/t.share, 0
	t.rota.pass(t)
	t.await()
}
