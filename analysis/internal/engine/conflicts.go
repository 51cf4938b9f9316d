package engine

import (
	"slices"

	"heddle/analysis/internal/machine"
)

// Conflicts returns the other threads' steps whose accesses the latest step's directly follow, latest
// first. The result lasts until the next call.
func (w *Worker) Conflicts() []int32 {
	conflicts, step := w.conflicts[:0], len(w.Steps)-1
	from, to := w.StepAccesses(step)
	for i := from; i < to && !w.Accesses[i].Alone; i++ {
		a := &w.Accesses[i]
		earlier := a.Source
		if a.Kind&machine.Writes != 0 {
			earlier = a.Previous
		}
		for earlier != 0 {
			other := &w.Accesses[earlier]
			if other.Thread != a.Thread && !other.Alone {
				conflicts = append(conflicts, other.Step)
			}
			if other.Kind&machine.Writes != 0 {
				break
			}
			earlier = other.Previous
		}
	}
	if len(conflicts) > 1 {
		slices.Sort(conflicts)
		slices.Reverse(conflicts)
	}
	w.conflicts = conflicts
	return conflicts
}

// LatestWrite returns the latest logged write to a byte, or 0.
func (w *Worker) LatestWrite(object machine.ObjectID, offset uint32) int32 {
	latest := w.Latest(w.Object(object), offset)
	if latest != 0 && w.Accesses[latest].Kind&machine.Writes == 0 {
		return w.Accesses[latest].Source
	}
	return latest
}

// HeldBefore reports whether an event's guard may have held just before a write to its word.
func HeldBefore(event *machine.Event, write *machine.Access) bool {
	return !IsWholeWord(event, write) || event.Guard.Holds(uint32(write.Old.Bits))
}

// IsWholeWord reports whether a write says what an event's word was before it.
func IsWholeWord(event *machine.Event, write *machine.Access) bool {
	return write.Valued && write.Old.Term == 0 && write.Offset == event.Offset && write.Size == 4
}
