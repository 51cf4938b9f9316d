package machine

import "slices"

// Wait is why a thread's next step would be futile until memory that it has read changes.
type Wait uint8

// The reasons to wait.
const (
	NotWaiting Wait = iota
	Spinning        // its last lap of a loop changed nothing
	Blocked         // its atomic section could not get past a guard, and was undone
	Assuming        // its atomic section met a false assumption, and was undone
	Dithering       // its last lap changed nothing, but used inputs
)

// progress is how a thread tells that a lap of a loop changed nothing, however the loop is spelled.
type progress struct {
	effects      uint32 // counts what it has done that others could see
	observations uint32 // counts its shared accesses
	privateHash  uint64 // changes with its private memory, and changes back with it
	lapEffects   uint32 // effects, at its latest loop head
	lapSerial    uint32 // allocations, at its latest loop head
	laps         [4]lap
}

// lap is a thread's state at one loop head.
type lap struct {
	hash         uint64
	firstAccess  int32
	observations uint32
	inputs       uint32
	repeats      uint32
}

// watched is memory that a waiting thread has seen.
type watched struct {
	object       *Object
	offset, size uint32
	value        Value
}

// temporary reports whether an object is private and younger than the current lap, so that it will
// be gone before the lap ends.
func (t *Thread) temporary(o *Object) bool {
	return !o.Shared && o.Storage == Stack && o.Serial > t.lapSerial
}

func (m *Machine) noteFirstWrite(o *Object) {
	if !m.current.temporary(o) {
		m.current.effects++
	}
}

func (m *Machine) noteWrite(o *Object, offset, size uint32, old, written Value) {
	t := m.current
	switch {
	case m.same(old, written) || t.temporary(o):
	case o.Shared || m.alone():
		t.effects++
	default:
		place := uint64(o.Base+offset)<<4 | uint64(size)
		t.privateHash ^= mix(mix(0, place), m.digest(old)) ^ mix(mix(0, place), m.digest(written))
	}
}

// passLoopHead parks the thread, at its next event, if it is back where it was a lap ago.
func (m *Machine) passLoopHead(t *Thread, f *Frame, loop int64) {
	t.lapSerial = t.allocations
	changed := t.effects != t.lapEffects
	t.lapEffects = t.effects
	if changed && m.alone() {
		return // with no rival, noticing a spin one lap late costs nothing
	}
	hash := mix(mix(t.privateHash, uint64(t.effects)<<32|uint64(f.Serial)), uint64(loop)<<32|uint64(t.sectionDepth))
	if t.stackTop != nil {
		hash = mix(hash, uint64(t.stackTop.ID))
	}
	registers := t.Registers(f)
	for _, live := range f.Function.Loops[loop] {
		hash = mix(hash, m.digest(registers[live]))
	}
	slot := &t.laps[(int(loop)+2*t.depth)%len(t.laps)]
	previous := *slot
	*slot = lap{hash, int32(len(m.Accesses)), t.observations, t.inputs + t.choices, 0}
	if previous.hash != hash {
		return
	}
	why := Spinning
	if previous.inputs != slot.inputs {
		// Other inputs may end the loop, and would have done so a lap ago, so this lap is of no use.
		// Concrete values repeat by chance, and a witness must still get through.
		const mostRepeats = 64
		if slot.repeats = previous.repeats + 1; m.Mode != Symbolic && slot.repeats < mostRepeats {
			return
		}
		if previous.observations == t.observations && t.sectionDepth == 0 {
			m.stop(Excluded)
		}
		why = Assuming
	} else if previous.observations == t.observations {
		m.diverge()
	}
	if watch, idle := m.watchSince(t, previous.firstAccess); idle && !m.watchChanged(watch) {
		if t.sectionDepth > 0 {
			m.undoSection(why)
		}
		if t.Waiting, t.watch = why, watch; why == Assuming {
			t.Waiting = Dithering
		}
	}
}

// diverge stops a thread in a loop that nothing can end. It waits for nobody, so it is no livelock;
// but neither can a program be called free of livelock while it has one.
func (m *Machine) diverge() {
	if m.Checks&Livelock != 0 {
		m.abandon(Bound, "this loop never ends")
	}
	m.stop(Diverged)
}

// watchSince returns what a thread has seen since some access. The lap was idle only if it also gave
// back each lock that it took, and no other: a thread parked with a lock that it would have
// released keeps others out.
func (m *Machine) watchSince(t *Thread, first int32) (watch []watched, idle bool) {
	var held []watched
	for i := range m.Accesses[first:] {
		a := &m.Accesses[int(first)+i]
		if int(a.Thread) != t.Number || a.Role == Frees {
			continue
		}
		seen := watched{object: m.space.objects[a.Object], offset: a.Offset, size: a.Size}
		switch {
		case a.Role == Locks:
			held = append(held, seen)
		case a.Role == Unlocks && slices.Contains(held, seen):
			held = slices.DeleteFunc(held, func(lock watched) bool { return lock == seen })
		case a.Role == Unlocks || !a.Valued:
			return nil, false
		case m.LogAlone && a.Role == Data && a.Kind&Writes != 0 && m.Accesses[a.Source].Site != a.Site: // a new definition
			return nil, false
		default:
			seen.value = a.New
			watch = append(watch, seen)
		}
	}
	return watch, len(held) == 0
}

func (m *Machine) watchChanged(watch []watched) bool {
	for _, seen := range watch {
		if seen.object.State != Live || !m.same(m.peekValue(seen), seen.value) {
			return true
		}
	}
	return false
}

// peekValue reads without noting an uninitialized byte as an input, since it runs between steps.
func (m *Machine) peekValue(at watched) Value {
	inputs := len(m.Inputs)
	v := m.read(at.object, at.offset, at.size)
	m.Inputs = m.Inputs[:inputs]
	return v
}
