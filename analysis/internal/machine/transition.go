package machine

import (
	"slices"

	"heddle/analysis/internal/ir"
	"heddle/analysis/internal/term"
)

// Variable is an integer that a predicate can speak of: a global that is only ever read and written
// by name, or a live register. It has a symbol of its own, the same in every state.
type Variable struct {
	global   *Object
	thread   *Thread
	depth    int
	register ir.Operand
	width    uint8
}

// Transition is what a step does to the Variables. It does the same from any state that has the same
// Shape and satisfies the guard.
type Transition struct {
	Guard   []term.ID
	Updates map[term.ID]term.ID // a Variable's symbol, to its value afterwards; one that is missing stays
}

// lifting is the state of Lift.
type lifting struct {
	active    bool
	symbolOf  map[Variable]term.ID
	variables map[term.ID]Variable
	actual    map[term.ID]term.ID // what the symbols that are in use stand for
	touched   []*Object
	laps      int
	result    Transition
}

func (m *Machine) isInteger(v Value) bool {
	return v.Object == 0 && (v.Term == 0 || !m.Terms.MentionsUndefined(v.Term))
}

func (m *Machine) holdsInteger(o *Object) bool {
	c := o.contents
	return c.marks[0] == plainByte || m.isInteger(Value{Term: c.rich[0].term, Object: c.rich[0].object})
}

func (m *Machine) symbolOf(v Variable) term.ID {
	l := &m.lifting
	symbol := l.symbolOf[v]
	if symbol == 0 {
		symbol = m.Terms.Symbol(v.width)
		l.symbolOf[v], l.variables[symbol] = symbol, v
	}
	return symbol
}

// Current returns what a Variable's symbol stands for now, or 0 for any other symbol. The state
// must have the Shape that the symbol was used for.
func (m *Machine) Current(symbol term.ID) term.ID {
	v, isVariable := m.lifting.variables[symbol]
	switch {
	case !isVariable:
		return 0
	case v.global != nil:
		return m.TermOf(m.read(v.global, 0, v.global.Size), v.width)
	}
	return m.TermOf(v.thread.Registers(&v.thread.frames[v.depth])[v.register], v.width)
}

// Lift runs a thread's next step on the Variables' symbols, in the way that the Model has it go, and
// takes it back. It fails unless that leads to the Shape that the real step did. The result lasts
// until the next call.
func (m *Machine) Lift(t *Thread, shape Fingerprint) (*Transition, bool) {
	l := &m.lifting
	if l.symbolOf == nil {
		l.symbolOf, l.variables = map[Variable]term.ID{}, map[term.ID]Variable{}
		l.actual, l.result.Updates = map[term.ID]term.ID{}, map[term.ID]term.ID{}
	}
	clear(l.actual)
	clear(l.result.Updates)
	l.result.Guard, l.touched, l.laps = l.result.Guard[:0], l.touched[:0], 0
	mark, notices, threads := m.Mark(), m.Notices, len(m.Threads)
	m.printThread(t, false)
	m.saveAllFrames(t)
	m.eachRegister(t, func(variable Variable, v *Value) {
		if variable.width != 0 && m.isInteger(*v) {
			*v = m.standIn(variable, *v)
		}
	})
	l.active = true
	m.step(t)
	for _, o := range l.touched {
		if m.holdsInteger(o) {
			variable := Variable{global: o, width: uint8(8 * o.Size)}
			l.result.Updates[m.symbolOf(variable)] = m.TermOf(m.read(o, 0, o.Size), variable.width)
		}
	}
	l.active = false
	for _, changed := range append(m.Threads[threads:len(m.Threads):len(m.Threads)], t) {
		m.lower(changed)
		m.printThread(changed, true)
	}
	same := m.Prints.Shape == shape && l.laps <= mostLiftedLaps
	m.Restore(mark)
	m.Notices = notices
	return &l.result, same
}

const mostLiftedLaps = 256

func (m *Machine) eachRegister(t *Thread, visit func(Variable, *Value)) {
	for depth := range t.depth {
		registers := t.Registers(&t.frames[depth])
		for _, live := range m.liveAt(t, depth) {
			visit(Variable{thread: t, depth: depth, register: live.register, width: live.width}, &registers[live.register])
		}
	}
}

func (m *Machine) standIn(variable Variable, v Value) Value {
	symbol := m.symbolOf(variable)
	m.lifting.actual[symbol] = m.TermOf(v, variable.width)
	m.Model.Set(symbol, m.Peek(v))
	return Value{Term: symbol}
}

// liftGlobal puts its symbol in a Variable that the step is about to use.
func (m *Machine) liftGlobal(o *Object) {
	l := &m.lifting
	if slices.Contains(l.touched, o) {
		return
	}
	if l.touched = append(l.touched, o); m.holdsInteger(o) {
		m.write(o, 0, o.Size, m.standIn(Variable{global: o, width: uint8(8 * o.Size)}, m.read(o, 0, o.Size)))
	}
}

// lower notes the Variables of a thread that has run, and gives its other values their real ones.
func (m *Machine) lower(t *Thread) {
	if t.Status != Running {
		return
	}
	m.eachRegister(t, func(variable Variable, v *Value) {
		if variable.width != 0 && m.isInteger(*v) {
			m.lifting.result.Updates[m.symbolOf(variable)] = m.TermOf(*v, variable.width)
		} else {
			*v = m.ground(*v)
		}
	})
	for depth := range t.depth {
		t.frames[depth].held = m.ground(t.frames[depth].held)
	}
}

// ground returns the real value of one that goes into the Shape, and has the guard keep it so.
func (m *Machine) ground(v Value) Value {
	if v.Term == 0 {
		return v
	}
	l := &m.lifting
	actual := m.Terms.Substitute(v.Term, func(symbol term.ID) term.ID { return l.actual[symbol] })
	if actual != v.Term {
		l.result.Guard = append(l.result.Guard, m.Terms.Binary(term.Eq, v.Term, actual))
	}
	grounded := m.FromTerm(actual)
	grounded.Object = v.Object
	return grounded
}
