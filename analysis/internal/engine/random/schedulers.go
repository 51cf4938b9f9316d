package random

import (
	"math/rand/v2"
	"slices"

	"heddle/analysis/internal/machine"
)

// scheduler chooses one execution's threads.
type scheduler interface {
	// next returns an enabled thread, or nil if there is none.
	next() *machine.Thread
}

func (h *hunter) scheduler() scheduler {
	switch h.runs % 4 {
	case 0:
		return &walk{hunter: h, stickiness: 1 << h.random.IntN(6)}
	case 1:
		return &walk{hunter: h, stickiness: 1}
	}
	const deepest = 5
	p := &priorities{Machine: h.Machine, random: h.random}
	for range h.random.IntN(deepest) {
		p.changes = append(p.changes, h.random.IntN(h.length))
	}
	return p
}

// walk switches to any enabled thread, once in about so many steps.
type walk struct {
	*hunter
	stickiness int
	current    *machine.Thread
}

func (w *walk) next() *machine.Thread {
	if w.current != nil && w.random.IntN(w.stickiness) != 0 && w.Enabled(w.current) {
		return w.current
	}
	// A few blind tries spare a scan of many threads.
	for range min(len(w.Threads), 4) {
		if w.current = w.Threads[w.random.IntN(len(w.Threads))]; w.Enabled(w.current) {
			return w.current
		}
	}
	if w.enabled = w.AppendEnabled(w.enabled[:0]); len(w.enabled) == 0 {
		return nil
	}
	w.current = w.enabled[w.random.IntN(len(w.enabled))]
	return w.current
}

// priorities is PCT: the first enabled thread in a random order runs, and at a few random steps it
// drops to the end of that order.
type priorities struct {
	*machine.Machine
	random  *rand.Rand
	order   []*machine.Thread
	ranked  int // threads that have been given a place
	changes []int
	current *machine.Thread
	streak  int
}

func (p *priorities) next() *machine.Thread {
	for ; p.ranked < len(p.Threads); p.ranked++ {
		p.order = slices.Insert(p.order, p.random.IntN(len(p.order)+1), p.Threads[p.ranked])
	}
	// A thread that never blocks must not starve the rest, so a long streak may end at any step.
	const longStreak = 64
	if t := p.current; t != nil {
		finished, starving := t.Status != machine.Running, p.streak > longStreak && p.random.IntN(p.streak) < 2
		if finished || starving || slices.Contains(p.changes, len(p.Steps)) {
			if p.order = slices.DeleteFunc(p.order, func(other *machine.Thread) bool { return other == t }); !finished {
				p.order = append(p.order, t)
			}
		}
	}
	at := slices.IndexFunc(p.order, p.Enabled)
	if at < 0 {
		return nil
	}
	if p.streak++; p.order[at] != p.current {
		p.current, p.streak = p.order[at], 0
	}
	return p.current
}
