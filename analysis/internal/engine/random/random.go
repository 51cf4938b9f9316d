// Package random hunts for bugs with seeded random schedules. It proves nothing.
//
// It alternates the priorities of "A Randomized Scheduler with Probabilistic Guarantees of Finding
// Bugs" (PCT) with random walks. Inputs stay symbolic: it solves for one that passes an assumption,
// and for one that takes a decision the way that no execution has yet. Executions and drawn values
// start small and grow, so that shallow bugs come first.
package random

import (
	"context"
	"fmt"
	"math/rand/v2"

	"heddle/analysis/internal/engine"
	"heddle/analysis/internal/machine"
)

const (
	firstStepLimit = 500
	maxSteps       = 2_000_000
	// patience is the least number of executions with nothing new after which the hunt ends.
	patience = 2000
)

type hunter struct {
	*engine.Worker
	ctx    context.Context //nolint:containedctx // lives within one call of Run
	random *rand.Rand

	runs       int
	lastNews   int
	stepLimit  int
	length     int // of a recent execution
	behaviours map[uint64]bool
	enabled    []*machine.Thread
	steering
}

// Run is the engine.
func Run(ctx context.Context, search *engine.Search) (engine.Outcome, error) {
	search.SetPhase("trying random schedules")
	h := &hunter{
		Worker: search.NewWorker(ctx, "random"), ctx: ctx, random: rand.New(rand.NewPCG(search.Seed, 0)),
		stepLimit: firstStepLimit, length: 1, behaviours: map[uint64]bool{}, steering: steering{outcomes: map[outcome]*history{}},
	}
	defer h.Close()
	h.Draw = h.draw
	for ; ctx.Err() == nil && h.runs < 4*h.lastNews+patience && !h.OutOfMemory(int64(len(h.behaviours))*32); h.runs++ {
		h.Reset()
		h.Model.Clear()
		complete, err := h.execute(h.scheduler())
		if err == nil {
			h.learn(complete)
			err = h.steer()
		}
		if err != nil {
			return engine.Outcome{}, err
		}
		if len(h.Notices.Gaps) > 0 && h.Instructions > int64(h.runs+1)*maxSteps*100 {
			break // each execution spends its whole budget in the same endless loop
		}
	}
	return engine.Outcome{Shortfall: fmt.Sprintf("%d random executions prove nothing: try the auto engine", h.runs)}, nil
}

// execute runs on to the end or to the step limit, and harvests the execution.
func (h *hunter) execute(s scheduler) (complete bool, err error) {
	for len(h.Steps) < h.stepLimit && !complete && err == nil && (len(h.Steps)%256 != 255 || h.ctx.Err() == nil) {
		if t := s.next(); t == nil {
			h.Conclude()
			complete = true
		} else {
			err = h.step(t)
		}
	}
	h.Harvest(complete)
	return complete, err
}

// learn adapts the limits to the execution, and notes whether its threads did anything new.
func (h *hunter) learn(complete bool) {
	h.length = max(len(h.Steps), 1)
	if complete {
		h.stepLimit = max(h.stepLimit, min(2*len(h.Steps), maxSteps))
	} else if len(h.Steps) == maxSteps {
		h.NoteEndless()
		h.stepLimit = firstStepLimit
	} else if h.Executions() == 0 && h.runs < 8 {
		h.stepLimit = min(2*h.stepLimit, maxSteps)
	} else if h.StepsRun > 400*int64(h.stepLimit) {
		h.stepLimit = min(h.stepLimit+h.stepLimit/4, maxSteps)
	}
	// The sum ignores the order of accesses, and keeps where each one read from and what it saw.
	var behaviour uint64
	for i := range h.Accesses {
		a := &h.Accesses[i]
		hash := (uint64(a.Site)<<32 | uint64(h.Accesses[a.Source].Site)) * 0x9e3779b97f4a7c15
		hash = (hash ^ hash>>29 + a.Old.Bits + uint64(a.Thread)<<48) * 0xbf58476d1ce4e5b9
		behaviour += hash ^ hash>>31
	}
	const mostRemembered = 1 << 20
	if !h.behaviours[behaviour] {
		h.lastNews = h.runs
		if len(h.behaviours) < mostRemembered {
			h.behaviours[behaviour] = true
		}
	}
}
