package engine

import (
	"slices"

	"heddle/analysis/internal/machine"
)

// Twins is symmetry reduction. Of threads that start alike, each waits until its elder has taken a
// first step: any other execution is one of these with the threads' names swapped.
//
// That holds while the program cannot tell them apart. The library singles out a thread whose handle
// is put to any use but a plain join. Joins are watched here: once a parent has joined one twin, it
// must do nothing but join until it has joined them all. A search that has relied on a thread that
// is then singled out starts again.
type Twins struct {
	w         *Worker
	on        bool
	relied    bool
	singlings int
}

func (w *Worker) newTwins() *Twins {
	w.twins = &Twins{w: w, on: w.Search.Uses("symmetry") && w.Search.StatesSuffice(), singlings: w.Singlings}
	return w.twins
}

// Elder returns the thread whose first step must come before a thread's Start, or nil.
func (s *Twins) Elder(t *machine.Thread) *machine.Thread {
	if t.Twin == nil || !s.on || t.Singled || t.Twin.Singled {
		return nil
	}
	s.relied = true
	return t.Twin
}

// Waits reports whether a thread may not start yet.
func (s *Twins) Waits(t *machine.Thread) bool {
	if t.Events > 0 {
		return false
	}
	elder := s.Elder(t)
	return elder != nil && elder.Status == machine.Running && elder.Events < 2
}

// Settle readies the reduction for helpers, which cannot tell each other when they begin to rely on it.
// It reports false if the search must first start again: a thread whose twin was singled out after it was
// created would have another on a helper's machine.
func (s *Twins) Settle() bool {
	s.on = s.relied
	return !s.on || !slices.ContainsFunc(s.w.Threads, func(t *machine.Thread) bool { return !t.Singled && t.Twin != nil && t.Twin.Singled })
}

// Relied reports whether the search has met any twins.
func (s *Twins) Relied() bool { return s.relied }

func (s *Twins) broken() bool {
	if !s.relied {
		s.singlings = s.w.Singlings
	}
	return s.singlings != s.w.Singlings
}

// Observe watches the step that has just run.
func (s *Twins) Observe() {
	step := &s.w.Steps[len(s.w.Steps)-1]
	parent := step.Thread
	if s.broken() || parent.Joins == 0 || !s.on {
		return
	}
	for _, t := range parent.Children() {
		elder := s.Elder(t)
		if between := elder != nil && t.Joined != elder.Joined && (t.Joined || t.SpawnedAt < s.joinedAt(elder)); between && !s.onlyJoins(step) {
			s.singleOutFamily(t)
		}
	}
}

// joinedAt returns the step that joined a thread.
func (s *Twins) joinedAt(t *machine.Thread) int {
	if latest := s.w.Latest(t.Control, 0); latest != 0 {
		return int(s.w.Accesses[latest].Step)
	}
	return 0
}

// onlyJoins reports whether a step is a join that stores no result, or reads a handle, and whether more of those follow.
func (s *Twins) onlyJoins(step *machine.Step) bool {
	t := step.Thread
	if t.Status != machine.Running || (t.Next.Kind != machine.Join && t.Next.Kind != machine.Read) {
		return false
	}
	return (step.Kind == machine.Join || step.Kind == machine.Read) && !slices.ContainsFunc(s.w.Accesses[step.FirstAccess:], func(a machine.Access) bool {
		isHandle := a.Kind == machine.Reads && a.Source != 0 && s.w.Steps[s.w.Accesses[a.Source].Step].Kind == machine.Spawn
		return a.Role != machine.Synchronizes && !isHandle
	})
}

func (s *Twins) singleOutFamily(t *machine.Thread) {
	eldest := eldestTwin(t)
	for _, sibling := range t.Parent.Children() {
		if eldestTwin(sibling) == eldest {
			s.w.SingleOut(sibling)
		}
	}
}

func eldestTwin(t *machine.Thread) *machine.Thread {
	for t.Twin != nil {
		t = t.Twin
	}
	return t
}

// ObserveEnd watches an execution that may go no further. A join that is left waiting for one twin
// when another has ended would have gone on, with the names swapped.
func (s *Twins) ObserveEnd() {
	for _, parent := range s.w.Threads {
		if !s.relied || parent.Status != machine.Running || parent.Next.Kind != machine.Join {
			continue
		}
		awaited := s.w.Object(parent.Next.Object).Owner
		for _, t := range parent.Children() {
			if t.Status == machine.Finished && !t.Joined && awaited.Status != machine.Finished && eldestTwin(t) == eldestTwin(awaited) {
				s.singleOutFamily(t)
			}
		}
	}
}
