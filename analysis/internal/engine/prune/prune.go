// Package prune searches every input and schedule depth first, with dynamic partial order reduction.
//
// It runs one execution for each class of schedules that differ only in the order of steps that do
// not conflict, by the source sets and sleep sets of "Optimal Dynamic Partial Order Reduction". It
// departs from that paper in these ways:
//   - A backtrack point keeps the sequence that reverses its race as a hint, in place of a wakeup
//     tree. That avoids most blocked executions, and never runs a class twice.
//   - An event that blocks races with the latest write before which its guard held.
//   - A thread whose lap of a loop changed nothing is not run again: reversing its reads with the
//     later writes gives the executions in which it gets past.
//   - Each step is run once for each outcome of its symbolic decisions.
package prune

import (
	"context"
	"fmt"

	"heddle/analysis/internal/clock"
	"heddle/analysis/internal/engine"
	"heddle/analysis/internal/machine"
)

// maxSteps bounds an execution.
const maxSteps = 200_000

// node is a state on the current execution, with the step that is being explored from it.
type node struct {
	mark      machine.Mark
	thread    *machine.Thread
	variants  engine.Variants
	footprint footprint // of the thread's variants so far
	backtrack []choice  // the first few are done
	done      int
	asleep    []sleeper
	hint      []*machine.Thread // what to run after this step
	streak    int               // steps in a row by this thread

	causality
}

// choice is a thread to try, and the threads that should follow it.
type choice struct {
	thread *machine.Thread
	then   []*machine.Thread
}

type explorer struct {
	*engine.Worker
	nodes     []node  // one for each of the machine's steps, and spares beyond
	lastStep  []int32 // by thread Number, or -1
	clocks    clock.Store
	conflicts []int32
	endless   bool
}

// Run is the engine.
func Run(ctx context.Context, search *engine.Search) (engine.Outcome, error) {
	search.SetPhase("searching every schedule")
	e := &explorer{Worker: search.NewWorker(ctx, "prune")}
	defer e.Close()
	for ctx.Err() == nil && !e.endless && !e.OutOfMemory(int64(len(e.nodes))*512) {
		e.descend(ctx)
		more, err := e.backUp()
		if err != nil || !more {
			return engine.Outcome{Exhaustive: err == nil && ctx.Err() == nil}, err
		}
	}
	return engine.Outcome{Shortfall: e.shortfall()}, nil
}

// descend runs the execution on to its end.
func (e *explorer) descend(ctx context.Context) {
	for depth := len(e.Steps); depth%1024 != 1023 || ctx.Err() == nil; depth++ {
		if depth == maxSteps {
			e.NoteEndless()
			e.endless = true
			break
		}
		if len(e.Threads) > engine.MostThreads {
			e.NoteCrowded()
			e.endless = true
			break
		}
		if depth == len(e.nodes) {
			e.nodes = append(e.nodes, node{})
		}
		n := &e.nodes[depth]
		n.asleep, n.hint = n.asleep[:0], nil
		var previous *node
		if depth > 0 {
			previous = &e.nodes[depth-1]
			n.asleep = e.stillAsleep(previous.asleep, n.asleep)
		}
		t := e.pick(n, previous)
		if t == nil {
			e.finish()
			return
		}
		n.mark, n.clocksBefore = e.Mark(), e.clocks.Len()
		n.backtrack, n.done = append(n.backtrack[:0], choice{thread: t}), 1
		n.thread, n.footprint = t, nil
		e.step(n)
	}
	e.Harvest(false)
}

// quantum lets other threads in, so that a loop that waits for them without blocking ends.
const quantum = 1000

// pick follows the hint if it can, and otherwise keeps to one thread.
func (e *explorer) pick(n, previous *node) *machine.Thread {
	from := 0
	if previous != nil {
		if hint := previous.hint; len(hint) > 0 && e.exists(hint[0]) && e.eligible(n, hint[0]) {
			n.hint = hint[1:]
			return hint[0]
		}
		if from = previous.thread.Number; previous.streak%quantum == quantum-1 {
			from++
		}
	}
	for i := range e.Threads {
		if t := e.Threads[(from+i)%len(e.Threads)]; e.eligible(n, t) {
			return t
		}
	}
	return nil
}

func (e *explorer) exists(t *machine.Thread) bool {
	return t.Number < len(e.Threads) && e.Threads[t.Number] == t
}

func (e *explorer) eligible(n *node, t *machine.Thread) bool {
	return t.Waiting == machine.NotWaiting && e.Ready(t) && !n.sleeps(t)
}

func (e *explorer) step(n *node) {
	depth, failures := len(e.Steps), len(e.Failures)
	if n.streak = 0; depth > 0 && e.nodes[depth-1].thread == n.thread {
		n.streak = e.nodes[depth-1].streak + 1
	}
	e.Step(n.thread)
	n.variants.Observe(e.Worker)
	e.link(int32(depth))
	if len(e.Failures) > failures {
		e.ReportFailures()
	}
}

// finish ends an execution in which no thread is eligible. It is complete only if none is enabled either.
func (e *explorer) finish() {
	complete := true
	for _, t := range e.Threads {
		if t.Status != machine.Running {
			continue
		}
		if !e.Ready(t) && t.Waiting == machine.NotWaiting {
			e.reverseBlocked(t)
		}
		complete = complete && !e.Enabled(t)
	}
	if complete {
		e.Conclude()
	}
	e.Harvest(complete)
}

// backUp goes back to the deepest state with a step left to try, and runs that step.
func (e *explorer) backUp() (bool, error) {
	for depth := len(e.Steps) - 1; depth >= 0; depth-- {
		n := &e.nodes[depth]
		e.lastStep[n.number] = n.ownPrevious
		if n.done == len(n.backtrack) && n.variants.Exhausted() {
			n.variants = engine.Variants{}
			continue
		}
		n.footprint = e.addFootprint(n.footprint, depth)
		e.Restore(n.mark)
		e.clocks.Truncate(n.clocksBefore)
		e.lastStep = e.lastStep[:len(e.Threads)]
		more, err := n.variants.Next(e.Worker)
		if err != nil {
			return false, err
		}
		if more || e.switchThread(n) {
			e.step(n)
			return true, nil
		}
	}
	return false, nil
}

// switchThread puts a node's thread to sleep, and takes up the next from its backtrack set.
func (e *explorer) switchThread(n *node) bool {
	n.asleep = append(n.asleep, sleeper{n.thread, n.footprint})
	for n.done < len(n.backtrack) {
		next := n.backtrack[n.done]
		if n.done++; e.eligible(n, next.thread) {
			n.thread, n.hint, n.footprint = next.thread, next.then, nil
			return true
		}
	}
	return false
}

// shortfall says how far the search got, and what made it large.
func (e *explorer) shortfall() string {
	return fmt.Sprintf("the exhaustive search was not done after %d executions; %s",
		e.Executions(), e.Growth())
}
