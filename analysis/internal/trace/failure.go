package trace

import (
	"slices"

	"heddle/analysis/internal/machine"
)

func (r *recorder) describeFailure(f machine.Failure) *Failure {
	failure := &Failure{Kind: f.Check.String(), Message: f.Message, Thread: f.Thread, Site: r.site(f.Site), Step: r.failedStep}
	if failure.Step == None {
		failure.Step = r.last()
	}
	if f.Racing[0] != 0 {
		failure.Race = r.race(f.Racing)
	}
	for _, waiter := range cycleFirst(f.Waits) {
		reason, object := r.waitsFor(r.m.Threads[waiter.Thread])
		failure.Waits = append(failure.Waits, Wait{waiter.Thread, r.site(waiter.Site), reason, object, waiter.For, waiter.InCycle})
	}
	return failure
}

func (r *recorder) race(racing [2]int32) (sides []RacingAccess) {
	// A free touches all of an object, so the smaller access says what the race is on.
	on := &r.m.Accesses[racing[0]]
	if later := &r.m.Accesses[racing[1]]; later.Size < on.Size {
		on = later
	}
	name := r.nameAt(r.m.Object(on.Object), on.Offset, on.Size, on.Site)
	for _, index := range racing {
		a, step := &r.m.Accesses[index], r.stepOf(index)
		sides = append(sides, RacingAccess{
			Thread: int(a.Thread), Site: r.site(a.Site), Step: step, Write: a.Kind&machine.Writes != 0,
			Name: name, Locks: r.locksHeld(int(a.Thread), step),
		})
		if step != None {
			r.Steps[step].Private = false
		}
	}
	return sides
}

// cycleFirst puts the threads that wait for each other first, each before the one that it waits for.
func cycleFirst(waits []machine.Waiter) (ordered []machine.Waiter) {
	onCycle := map[int]machine.Waiter{}
	for _, waiter := range waits {
		if waiter.InCycle {
			onCycle[waiter.Thread] = waiter
		}
	}
	isOnCycle := func(waiter machine.Waiter) bool { return waiter.InCycle }
	if first := slices.IndexFunc(waits, isOnCycle); first >= 0 {
		for waiter := waits[first]; len(ordered) < len(onCycle); waiter = onCycle[waiter.For] {
			ordered = append(ordered, waiter)
		}
	}
	return append(ordered, slices.DeleteFunc(slices.Clone(waits), isOnCycle)...)
}
