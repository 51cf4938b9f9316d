package fragment

import (
	"cmp"
	"fmt"
	"slices"

	"heddle/analysis/internal/ir"
	"heddle/analysis/internal/machine"
)

// starter builds one start state, in the main thread and before there is another.
type starter struct {
	*world
	c        *machine.Call
	m        *machine.Machine
	seats    []*seat
	known    map[instance]machine.Value
	unsized  []unsized
	blockOf  map[instance]*block
	earlier  map[*class]int
	ordinals uint32
	errands  []errand        // of the main thread
	absent   []machine.Value // where the handles of threads that are left out go
}

// seat is a thread of the context.
type seat struct {
	*option
	number  int
	held    []errand
	asleep  machine.Value // the mutex that it lets go of, if it starts out waiting
	handle  machine.Value // where the program keeps its handle
	assumed map[*value]bool
}

// instance is an unknown as one thread has it or, with no seat, as all do.
type instance struct {
	*unknown
	seat *seat
}

func (t *seat) instance(u *unknown) instance {
	if t.shares(u) {
		return instance{u, nil}
	}
	return instance{u, t}
}

// setUp is the model that makes a start state, and returns the main thread's errands.
func (f *Fragment) setUp(c *machine.Call) {
	s := &starter{
		world: &world{Fragment: f, blocks: map[*class][]*block{}, freed: map[*class]*block{}}, c: c, m: c.Machine(),
		known: map[instance]machine.Value{}, blockOf: map[instance]*block{}, earlier: map[*class]int{},
	}
	s.chooseSeats()
	s.makeBlocks()
	s.settleSizes()
	s.relateSeats()
	for _, t := range s.seats {
		s.assumeFacts(t, func(u *unknown) bool { return t.homes[u] != nil || u.block != nil || s.isPointer(u) })
	}
	for _, fixed := range []bool{true, false} {
		for _, t := range s.seats {
			s.fillCells(t, fixed)
		}
	}
	for _, t := range s.seats {
		s.assumeFacts(t, func(*unknown) bool { return false })
	}
	s.takeLocks()
	s.prepareSync()
	list := s.launch()
	s.declare()
	c.Return(list)
}

// declare tells the machine what a verdict on this start state rests on.
func (s *starter) declare() {
	notices := &s.m.Notices
	notices.Assume(s.Covers)
	if s.Open {
		notices.Assume("at the start, a pointer leads to a live value of its declared type, and is null only if the fragment tests for that; " +
			"locks are plain and free, and static variables hold only what the code itself can store, short of undefined behaviour")
	} else {
		notices.Assume("the code before the start has no undefined behaviour, " +
			"and leaves no variable uninitialized, and no pointer that is a number or leads to a dead local")
	}
	notices.Assume("at the start, the C library is as new: no file is open, and no thread-specific value is set")
	for _, notice := range s.notices {
		notices.Assume(notice)
	}
	for id := range s.undefined.all() {
		if function := &s.program.Functions[id]; !s.Open && s.m.Library.Bind(function).Model == nil {
			notices.Assume(fmt.Sprintf("before the start, `%s` changes only what its arguments point to", function.Name))
		}
	}
	for _, gap := range s.gaps {
		notices.AddGap(gap)
	}
}

// chooseSeats takes an option for each thread. Threads with the same options take them in order.
func (s *starter) chooseSeats() {
	for i, options := range s.options {
		for j, t := range s.seats {
			if s.options[j][0] == s.options[i][0] {
				options = s.options[i][slices.Index(s.options[i], t.option):]
			}
		}
		options = without(options, func(o *option) bool {
			return slices.ContainsFunc(s.seats, func(t *seat) bool { return t.excludes(o.arrival) || o.excludes(t.arrival) })
		})
		s.c.Assume(truth(len(options) > 0))
		name := fmt.Sprintf("which way thread %d came", i+1)
		if len(s.Library) > 0 {
			name = fmt.Sprintf("which function thread %d calls", i+1)
		}
		s.seats = append(s.seats, &seat{option: options[s.c.Choose(name, len(options))], number: i + 1, assumed: map[*value]bool{}})
	}
}

func truth(holds bool) machine.Value {
	if holds {
		return machine.Number(1)
	}
	return machine.Value{}
}

// fromOneLoop reports whether two threads come from different laps of one loop, which ran once.
func fromOneLoop(a, b *seat) bool {
	return a.thread == b.thread && len(a.thread.loops) == 1 && !a.thread.summarized && a.thread.parent.isMain()
}

func (s *starter) relateSeats() {
	for i, t := range s.seats {
		for _, other := range s.seats[:i] {
			if fromOneLoop(t, other) && !s.NoDefinitions {
				differs, laps := ir.Ne, t.thread.loops[0].count
				if t.option == other.option {
					differs = ir.Ult // the other order is the same but for the threads' numbers
				}
				s.c.Assume(s.m.Binary(differs, lapWidth, s.evaluate(other, laps), s.evaluate(t, laps)))
			}
		}
	}
}

// assumeFacts assumes a thread's facts, all at once, but for those whose unknowns must wait.
func (s *starter) assumeFacts(t *seat, waits func(*unknown) bool) {
	var blocked func(*unknown) bool
	blocked = func(u *unknown) bool { return waits(u) || u.definition.mentions(blocked) }
	all := truth(true)
	for _, fact := range t.facts {
		if !t.assumed[fact] && !fact.mentions(blocked) {
			t.assumed[fact], all = true, s.m.Binary(ir.And, 1, all, s.evaluate(t, fact))
		}
	}
	s.c.Assume(all)
}

func (s *starter) ordinal() uint32 {
	s.ordinals++
	return s.ordinals
}

func (s *starter) evaluate(t *seat, v *value) machine.Value {
	m := s.m
	switch v.op {
	case ir.Move:
		return m.Constant(v.constant)
	case ir.Undef:
		return s.valueOf(t, v.unknown)
	}
	a := s.evaluate(t, v.a)
	switch v.op {
	case ir.Resize:
		return m.Resize(a, v.width)
	case ir.SExt:
		return m.Extend(a, v.from, v.width)
	case ir.Offset:
		return m.Offset(a, v.imm)
	case ir.Index:
		return advance(m, m.Offset(a, 0), m.Extend(s.evaluate(t, v.b), v.from, s.pointerWidth()), v.imm)
	case ir.Select:
		return m.Select(v.width, s.evaluate(t, v.c), a, s.evaluate(t, v.b))
	}
	return m.Binary(v.op, v.width, a, s.evaluate(t, v.b))
}

func (s *starter) valueOf(t *seat, u *unknown) machine.Value {
	key := t.instance(u)
	if v, known := s.known[key]; known {
		return v
	}
	var v machine.Value
	switch home := t.homes[u]; {
	case u.block != nil:
		b := s.blockOf[key]
		if s.freed[b.class] != nil && s.c.Choose("whether "+b.label+" has been freed", 2) == 1 {
			b = s.freed[b.class]
		}
		v = b.Pointer()
	case u.definition != nil:
		v = s.evaluate(t, u.definition)
	case home != nil:
		s.relyOn(home)
		if v = s.c.Load(s.locate(t, home), uint32(home.size)); s.isPointer(u) {
			v = s.m.Offset(v, 0) // which finds its object
		}
	default:
		v = s.realize(s.m, s.scalarFor(key), true, false)
	}
	s.known[key] = v
	return v
}

func (s *starter) scalarFor(key instance) *scalar {
	u := key.unknown
	in := machine.StartInput{Ordinal: s.ordinal(), Width: u.scalar.Width, Name: cmp.Or(u.name, "a temporary"), Site: u.site}
	if key.seat != nil && len(s.seats) > 1 {
		in.Name = fmt.Sprintf("%s in thread %d", in.Name, key.seat.number)
	}
	s.confine(s.m, &in, u.loadedAt)
	kind := s.program.Types[u.typ].Kind
	switch {
	case s.isPointer(u):
		kind = ir.PointerType
	case u.scalar.Class == ir.Float:
		kind = ir.FloatType
	case kind == ir.PointerType || u.scalar.Width == 1 || u.typ == 0 && !u.inRegister:
		kind = ir.UnsignedType
	}
	return s.newScalar(in, kind, u.typ, s.targetsOf(u), s.earlier, s.Open && s.isUntestedParameter(u))
}

func (f *Fragment) isUntestedParameter(u *unknown) bool {
	function := &f.program.Functions[u.before.Function]
	if u.before.PC != 0 || int(u.register) >= len(function.Params) {
		return false
	}
	copies := []ir.Operand{u.register}
	for _, in := range function.Code {
		if in.Op == ir.Move && slices.Contains(copies, in.A) {
			copies = append(copies, in.Dst)
		}
		if (in.Op == ir.Eq || in.Op == ir.Ne) && min(in.A, in.B) < 0 && slices.Contains(copies, max(in.A, in.B)) {
			return false
		}
	}
	return true
}

func (s *starter) relyOn(c *cell) {
	if c.fragile {
		s.m.Notices.Assume(noEarlierRace)
	}
}

// locate returns a cell's address, which the thread has used, and so is valid.
func (s *starter) locate(t *seat, c *cell) machine.Value {
	return s.valid(s.evaluate(t, c.address), c.size)
}

func (s *starter) valid(address machine.Value, size int64) machine.Value {
	o, width := s.c.Target(address), s.pointerWidth()
	s.c.Assume(truth(o != nil && o.State == machine.Live && size <= int64(o.Size)))
	offset := s.m.Binary(ir.Sub, width, address, o.Pointer())
	s.c.Assume(s.m.Binary(ir.Ule, width, offset, machine.Number(uint64(int64(o.Size)-size))))
	return machine.Value{Bits: s.m.Pin(address), Object: o.ID}
}

// fillCells stores what is known of memory: first the constants, which other cells may be read from.
func (s *starter) fillCells(t *seat, fixed bool) {
	for _, c := range t.cells {
		if fixed == (c.address.mentions(isVariable) || c.content.mentions(isVariable)) {
			continue
		}
		s.relyOn(c)
		address := s.locate(t, c)
		if u := c.content.unknown; u != nil && u.handleOf != nil {
			s.keepHandle(u.handleOf, address)
			continue
		}
		content := s.evaluate(t, c.content)
		if o := s.c.Target(address); !o.ReadOnly {
			s.c.Store(address, uint32(c.size), content)
		}
	}
}

func isVariable(u *unknown) bool { return u.block == nil }
