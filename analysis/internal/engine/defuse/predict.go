package defuse

import (
	"time"

	"heddle/analysis/internal/engine"
	"heddle/analysis/internal/ir"
	"heddle/analysis/internal/solver"
	"heddle/analysis/internal/term"
)

// Prediction gives up on a pair of sites, in one trace, after this many misses in a row. The
// elements of an array mostly share one fate, so a miss on a few stands for all.
const (
	mostReorderMisses = 12
	mostSolverMisses  = 3
)

// mostSolverTries bounds, over all traces, the queries for one pair.
const mostSolverTries = 12

// hopefulSteps bounds, for one trace, the steps spent on schedules that are not faithful.
const hopefulSteps = 500_000

const queryTimeout = time.Second

func (t *tester) keyOf(recorded *trace, l *location, g goal) engine.PairKey {
	write := recorded.accesses[g.write].Site
	if g.write == 0 {
		write = l.declared
	}
	return t.Search.Key(l.variable, write, recorded.accesses[g.read].Site)
}

// pursue calls try on each potential pair that has not been met, and that no lock rules out.
func (t *tester) pursue(recorded *trace, mostMisses int, try func(goal, engine.PairKey) bool) {
	misses := map[[2]ir.SiteID]int{}
	recorded.potentialPairs(func(l *location, g goal) bool {
		sites := [2]ir.SiteID{recorded.accesses[g.write].Site, recorded.accesses[g.read].Site}
		if misses[sites] >= mostMisses {
			return true
		}
		key := t.keyOf(recorded, l, g)
		if t.Search.HasPair(key) || recorded.lockedOut(g) {
			return true
		}
		proceed := try(g, key)
		if misses[sites]++; t.Search.HasPair(key) {
			misses[sites] = 0
		}
		return proceed && t.working()
	})
}

func (t *tester) predictByReordering(recorded *trace) {
	hope := hopefulSteps
	t.pursue(recorded, mostReorderMisses, func(g goal, _ engine.PairKey) bool {
		order := recorded.reorder(g, true)
		if order == nil && hope > 0 {
			hope -= len(recorded.steps)
			order = recorded.reorder(g, false)
		}
		if order != nil {
			t.execute(recorded.plan(order, nil), predicted)
		}
		return true
	})
}

func (t *tester) predictBySolving(recorded *trace) (err error) {
	t.pursue(recorded, mostSolverMisses, func(g goal, key engine.PairKey) bool {
		if t.unsettled[key] < mostSolverTries {
			t.unsettled[key]++
			err = t.solveAndRun(recorded.encodePair(g), predicted)
		}
		return err == nil
	})
	return err
}

// solveAndRun executes the solution of a formula, if it has one. The formula may be nil.
func (t *tester) solveAndRun(f *formula, why purpose) error {
	if f == nil {
		return nil
	}
	answer, err := t.Solve(nil, []term.ID{f.terms.All(f.constraints...)}, queryTimeout)
	if err == nil && answer.Status == solver.Sat {
		t.execute(f.plan(f.order(answer), f.inputValues(answer)), why)
	}
	return err
}
