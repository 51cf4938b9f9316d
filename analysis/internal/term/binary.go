package term

import (
	"fmt"
	"math/bits"
)

// Rules call constructors, which apply more rules. Fuel bounds the time and the stack that one call
// from outside can take; once it is spent, terms are built as they are.
const rewriteFuel = 1024

// enter reports whether rules may still be applied. Each call is paired with one of leave.
func (t *Table) enter() bool {
	if t.nesting == 0 {
		t.fuel = rewriteFuel
	}
	t.nesting++
	t.fuel--
	return t.fuel > 0
}

func (t *Table) leave() { t.nesting-- }

func (t *Table) isConst(id ID) bool { return t.entries[id].Op == Const }

// Binary returns a op b. The operands have the same width.
func (t *Table) Binary(op Op, a, b ID) ID {
	width := t.Width(a)
	if width != t.Width(b) {
		panic(fmt.Sprintf("term: %v of %d and %d bits", op, width, t.Width(b)))
	}
	result := width
	if op.IsComparison() {
		result = 1
	}
	switch {
	case t.isConst(a) && t.isConst(b):
		return t.Const(result, Apply(op, width, t.entries[a].payload, t.entries[b].payload))
	case op == Ne:
		return t.Not(t.Binary(Eq, a, b))
	case op == Ule:
		return t.Not(t.Binary(Ult, b, a))
	case op == Sle:
		return t.Not(t.Binary(Slt, b, a))
	case op.commutes() && !t.isConst(b) && (t.isConst(a) || a > b):
		a, b = b, a
	}
	defer t.leave()
	if t.enter() {
		if simpler := t.rewrite(op, a, b); simpler != 0 {
			return simpler
		}
	}
	return t.node(Node{Op: op, Width: result, A: a, B: b})
}

// rewrite returns a simpler term for a op b, or 0, as do the functions that it calls.
func (t *Table) rewrite(op Op, a, b ID) ID {
	if choice := t.Node(a); choice.Op == Ite && t.isConst(b) && t.isConst(choice.B) && t.isConst(choice.C) {
		return t.Ite(choice.A, t.Binary(op, choice.B, b), t.Binary(op, choice.C, b))
	}
	switch op {
	case Add:
		return t.rewriteAdd(a, b)
	case Sub:
		return t.rewriteSub(a, b)
	case Mul:
		return t.rewriteMul(a, b)
	case UDiv, SDiv, URem, SRem:
		return t.rewriteDivision(op, a, b)
	case Shl, LShr, AShr:
		return t.rewriteShift(op, a, b)
	case And, Or, Xor:
		return t.rewriteBitwise(op, a, b)
	case Eq:
		return t.rewriteEq(a, b)
	case Ult:
		return t.rewriteUlt(a, b)
	default:
		return t.rewriteSlt(a, b)
	}
}

// with returns a op a constant.
func (t *Table) with(op Op, a ID, bits uint64) ID { return t.Binary(op, a, t.Const(t.Width(a), bits)) }

// split matches a term of the form "rest op constant".
func (t *Table) split(op Op, id ID) (rest ID, constant uint64, ok bool) {
	if n := t.Node(id); n.Op == op && t.isConst(n.B) {
		return n.A, t.entries[n.B].payload, true
	}
	return id, 0, false
}

// rewriteAdd moves constants outwards, where they meet.
func (t *Table) rewriteAdd(a, b ID) ID {
	x, p, _ := t.split(Add, a)
	y, q, _ := t.split(Add, b)
	k, constant := t.Value(b)
	switch {
	case constant && k == 0:
		return a
	case constant && x != a:
		return t.with(Add, x, p+k)
	case x != a || y != b:
		return t.with(Add, t.Binary(Add, x, y), p+q)
	}
	for _, pair := range [...][2]ID{{a, b}, {b, a}} {
		if n := t.Node(pair[0]); n.Op == Sub && n.B == pair[1] {
			return n.A
		}
	}
	return 0
}

func (t *Table) rewriteSub(a, b ID) ID {
	x, p, _ := t.split(Add, a)
	y, q, _ := t.split(Add, b)
	k, constant := t.Value(b)
	switch n := t.Node(a); {
	case constant:
		return t.with(Add, a, -k)
	case a == b:
		return t.Const(n.Width, 0)
	case x != a || y != b:
		return t.with(Add, t.Binary(Sub, x, y), p-q)
	case n.Op == Add && n.A == b:
		return n.B
	case n.Op == Add && n.B == b:
		return n.A
	}
	return 0
}

func (t *Table) rewriteMul(a, b ID) ID {
	k, constant := t.Value(b)
	if !constant {
		return 0
	}
	if k == 1 {
		return a
	}
	if x, p, ok := t.split(Mul, a); ok {
		return t.with(Mul, x, p*k)
	}
	if x, p, ok := t.split(Add, a); ok {
		return t.with(Add, t.with(Mul, x, k), p*k)
	}
	return 0
}

func (t *Table) rewriteDivision(op Op, a, b ID) ID {
	x, y := t.entries[a], t.entries[b]
	powerOfTwo := y.Op == Const && bits.OnesCount64(y.payload) == 1
	natural := x.nonNegative(x.Width) && y.nonNegative(x.Width)
	switch {
	case op == SDiv && natural:
		return t.Binary(UDiv, a, b)
	case op == SRem && natural:
		return t.Binary(URem, a, b)
	case op == SDiv && y.Op == Const && y.payload == 1:
		return a
	case op == SRem && y.Op == Const && y.payload == 1:
		return t.Const(x.Width, 0)
	case op == UDiv && powerOfTwo:
		return t.with(LShr, a, uint64(bits.TrailingZeros64(y.payload)))
	case op == URem && powerOfTwo:
		return t.with(And, a, y.payload-1)
	case op == URem && x.max < y.ones:
		return a
	}
	return 0
}

func (t *Table) rewriteShift(op Op, a, b ID) ID {
	width := t.Width(a)
	if op == AShr && t.entries[a].nonNegative(width) {
		return t.Binary(LShr, a, b)
	}
	k, constant := t.Value(b)
	switch {
	case !constant || k >= uint64(width):
		return 0
	case k == 0:
		return a
	}
	if narrowed := t.demand(a, shiftedFrom(op, width, Mask(width), k)); narrowed != a {
		return t.Binary(op, narrowed, b)
	}
	if x, p, ok := t.split(op, a); ok && p < uint64(width)-k {
		return t.with(op, x, p+k)
	}
	return 0
}

func (t *Table) rewriteBitwise(op Op, a, b ID) ID {
	x, y := t.entries[a], t.entries[b]
	mask := Mask(x.Width)
	switch {
	case a == b && op == Xor:
		return t.Const(x.Width, 0)
	case a == b:
		return a
	case x.Op == Not && x.A == b || y.Op == Not && y.A == a:
		return t.Const(x.Width, Apply(op, x.Width, 0, mask))
	case op == Xor && y.ones == mask:
		return t.Not(a)
	case neutral(op, x.known, y.known)&mask == mask:
		return a
	case neutral(op, y.known, x.known)&mask == mask:
		return b
	}
	if y.Op == Const {
		return t.rewriteMasking(op, a, y.payload)
	}
	// C computes conditions in int, and this brings them back to one bit.
	if p, q := t.unextended(a), t.unextended(b); p != a && t.Width(p) == t.Width(q) {
		return t.Resize(t.Binary(op, p, q), x.Width)
	}
	return 0
}

// neutral returns the bits at which "a op b" is sure to equal a.
func neutral(op Op, a, b known) uint64 {
	switch op {
	case And:
		return a.zeros | b.ones
	case Or:
		return a.ones | b.zeros
	default:
		return b.zeros
	}
}

func (t *Table) rewriteMasking(op Op, a ID, k uint64) ID {
	width := t.Width(a)
	if x, p, ok := t.split(op, a); ok {
		return t.with(op, x, Apply(op, width, p, k))
	}
	if x := t.unextended(a); x != a && (op == And || k <= Mask(t.Width(x))) {
		return t.Resize(t.with(op, x, k), width)
	}
	if op == Xor {
		return 0
	}
	wanted := k
	if op == Or {
		wanted = ^k & Mask(width)
	}
	if narrowed := t.demand(a, wanted); narrowed != a {
		return t.with(op, narrowed, k)
	}
	return 0
}
