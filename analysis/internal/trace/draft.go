package trace

import (
	"slices"

	"heddle/analysis/internal/ir"
)

// What one step can hold, however much work it stands for.
const (
	mostAccesses = 32
	mostChanges  = 256
)

// call is a Frame that gets its index when a step first needs it, since most calls of a long
// private computation are never shown.
type call struct {
	function *ir.Function
	parent   *call
	site     ir.SiteID
	index    int
	locals   map[int]*cell // those in registers, by their index in the function
	returned bool
}

// cell is a Cell that gets its index when a step first needs it.
type cell struct {
	Cell
	frame *call
	index int
	shown string // its value in the latest step that changed it
}

type draftAccess struct {
	Access
	cell   *cell
	source int32 // in the machine's log
	static bool
}

type draftChange struct {
	cell  *cell
	value string
}

// lockChange is the taking or the release of a lock.
type lockChange struct {
	thread        int
	lock          string
	taken, shared bool
}

// draft is a step that has run, and has no place in the trace yet: an atomic section may still be
// undone, and private work waits for its thread's next visible step.
type draft struct {
	site  ir.SiteID
	frame *call

	accesses []draftAccess
	actions  []Action
	changes  []draftChange
	output   []byte
	locks    []lockChange
	inputs   []Input
	created  []int
	failed   bool

	// firstAct and lastAct count the thread's instructions up to the first and the last that had a
	// visible effect here, or are 0. A library call is one instruction.
	firstAct, lastAct int
	logEnd            int // the length of the machine's log at its end
	absorbed          int // how many later drafts it stands for
}

func (d *draft) visible() bool { return d.firstAct != 0 }

func (d *draft) change(c *cell, value string) {
	if i := slices.IndexFunc(d.changes, func(old draftChange) bool { return old.cell == c }); i >= 0 {
		d.changes[i].value = value
		return
	}
	if len(d.changes) == mostChanges {
		d.changes = slices.DeleteFunc(d.changes, func(old draftChange) bool { return old.cell.frame != nil && old.cell.frame.returned })
	}
	if len(d.changes) == mostChanges { // the newest are the likeliest to be looked at
		d.changes = slices.Delete(d.changes, 0, mostChanges/2)
	}
	d.changes = append(d.changes, draftChange{c, value})
}

// absorb makes the draft stand for a later one too. It keeps what the rest of the trace relies on.
func (d *draft) absorb(later *draft) {
	for _, change := range later.changes {
		if frame := change.cell.frame; frame == nil || !frame.returned {
			d.change(change.cell, change.value)
		}
	}
	d.output = append(d.output, later.output...)
	for _, lock := range later.locks {
		undone := func(old lockChange) bool { return old.taken && old.thread == lock.thread && old.lock == lock.lock }
		if i := slices.IndexFunc(d.locks, undone); i >= 0 && !lock.taken {
			d.locks = slices.Delete(d.locks, i, i+1)
		} else {
			d.locks = append(d.locks, lock)
		}
	}
	d.inputs = append(d.inputs, later.inputs...)
	d.created = append(d.created, later.created...)
	d.failed = d.failed || later.failed
	d.logEnd = later.logEnd
	d.absorbed += 1 + later.absorbed
}

// thin halves a list of drafts, by making one stand for all those around the middle.
func thin(drafts []*draft) []*draft {
	from, to := len(drafts)/4, len(drafts)*3/4
	for _, later := range drafts[from+1 : to] {
		drafts[from].absorb(later)
	}
	return slices.Delete(drafts, from+1, to)
}
