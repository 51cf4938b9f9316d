package term

import "fmt"

// Extract returns width bits of a term, starting at bit low.
func (t *Table) Extract(a ID, low, width uint8) ID {
	whole := t.Width(a)
	if int(low)+int(width) > int(whole) {
		panic(fmt.Sprintf("term: %d bits from bit %d of %d", width, low, whole))
	}
	if width == whole {
		return a
	}
	defer t.leave()
	if t.enter() {
		if simpler := t.rewriteExtract(a, low, width); simpler != 0 {
			return simpler
		}
	}
	return t.node(Node{Op: Extract, Width: width, Low: low, A: a})
}

func (t *Table) rewriteExtract(a ID, low, width uint8) ID {
	switch n := t.Node(a); {
	case n.Op == Extract:
		return t.Extract(n.A, n.Low+low, width)
	case n.Op == Concat:
		seam := t.Width(n.B)
		if low >= seam {
			return t.Extract(n.A, low-seam, width)
		}
		if low+width <= seam {
			return t.Extract(n.B, low, width)
		}
		return t.Concat(t.Extract(n.A, 0, low+width-seam), t.Extract(n.B, low, seam-low))
	case n.Op == SExt && low+width <= t.Width(n.A):
		return t.Extract(n.A, low, width)
	case n.Op == SExt && low == 0:
		return t.SExt(n.A, width)
	case n.Op == Ite && t.isConst(n.B) && t.isConst(n.C):
		return t.Ite(n.A, t.Extract(n.B, low, width), t.Extract(n.C, low, width))
	}
	// A defined term is left whole, so that its bytes come back from memory as the same term.
	if t.MentionsUndefined(a) {
		if narrowed := t.demand(a, Mask(width)<<low); narrowed != a {
			return t.Extract(narrowed, low, width)
		}
	}
	return 0
}

// Concat returns the bits of high followed by those of low.
func (t *Table) Concat(high, low ID) ID {
	defer t.leave()
	if t.enter() {
		// Chains lean to the right, so that neighbouring pieces meet.
		if n := t.Node(high); n.Op == Concat {
			return t.Concat(n.A, t.Concat(n.B, low))
		}
		if joined := t.join(high, low); joined != 0 {
			return joined
		}
		if n := t.Node(low); n.Op == Concat {
			if joined := t.join(high, n.A); joined != 0 {
				return t.Concat(joined, n.B)
			}
		}
	}
	return t.node(Node{Op: Concat, Width: t.Width(high) + t.Width(low), A: high, B: low})
}

// join returns the one piece of which high and low are the halves, or 0.
func (t *Table) join(high, low ID) ID {
	h, l := t.entries[high], t.entries[low]
	width := h.Width + l.Width
	switch {
	case h.Op == Const && l.Op == Const:
		return t.Const(width, h.payload<<l.Width|l.payload)
	case h.Op == Extract && h.Low >= l.Width && t.Extract(h.A, h.Low-l.Width, l.Width) == low:
		return t.Extract(h.A, h.Low-l.Width, width)
	case l.Op == Extract && l.Low+width <= t.Width(l.A) && t.Extract(l.A, l.Low+l.Width, h.Width) == high:
		return t.Extract(l.A, l.Low, width)
	case h.Op == Ite && l.Op == Ite && h.A == l.A && t.isConst(h.B) && t.isConst(h.C) && t.isConst(l.B) && t.isConst(l.C):
		return t.Ite(h.A, t.Concat(h.B, l.B), t.Concat(h.C, l.C))
	}
	return 0
}

// Resize truncates a term, or extends it with zeros.
func (t *Table) Resize(a ID, width uint8) ID {
	if from := t.Width(a); width > from {
		return t.Concat(t.Const(width-from, 0), a)
	}
	return t.Extract(a, 0, width)
}

// SExt extends a term with copies of its sign bit. Like Resize, it truncates to a smaller width.
func (t *Table) SExt(a ID, width uint8) ID {
	switch e := t.entries[a]; {
	case width <= e.Width || e.nonNegative(e.Width):
		return t.Resize(a, width)
	case e.Op == SExt:
		a = e.A
	}
	return t.node(Node{Op: SExt, Width: width, A: a})
}

// unextended strips a zero extension.
func (t *Table) unextended(id ID) ID {
	if n := t.Node(id); n.Op == Concat && t.entries[n.A].max == 0 {
		return n.B
	}
	return id
}

// demand returns a term that agrees with id on the wanted bits, without the parts that cannot reach
// them. It is what lets a bit-field forget its uninitialized neighbours.
func (t *Table) demand(id ID, wanted uint64) ID {
	e := t.entries[id]
	wanted &= Mask(e.Width)
	if e.Op == Const {
		return id
	}
	if wanted&^(e.zeros|e.ones) == 0 {
		return t.Const(e.Width, e.ones&wanted)
	}
	if t.fuel--; t.fuel <= 0 {
		return id
	}
	a, b := t.entries[e.A].known, t.entries[e.B].known
	if e.Op == And || e.Op == Or || e.Op == Xor {
		if wanted&^neutral(e.Op, a, b) == 0 {
			return t.demand(e.A, wanted)
		}
		if wanted&^neutral(e.Op, b, a) == 0 {
			return t.demand(e.B, wanted)
		}
	}
	// Below its root, searching a defined term seldom repays the time and the loss of sharing.
	if !e.undefined {
		return id
	}
	return t.demandOperands(id, wanted)
}

func (t *Table) demandOperands(id ID, wanted uint64) ID {
	n := t.Node(id)
	switch n.Op {
	case And: // the second operand's facts are taken after the first has changed
		n.A = t.demand(n.A, wanted&^t.entries[n.B].zeros)
		n.B = t.demand(n.B, wanted&^(t.entries[n.A].zeros&^t.entries[n.B].zeros))
	case Or:
		n.A = t.demand(n.A, wanted&^t.entries[n.B].ones)
		n.B = t.demand(n.B, wanted&^(t.entries[n.A].ones&^t.entries[n.B].ones))
	case Xor:
		n.A, n.B = t.demand(n.A, wanted), t.demand(n.B, wanted)
	case Add, Sub, Mul:
		n.A, n.B = t.demand(n.A, upTo(wanted)), t.demand(n.B, upTo(wanted))
	case Shl, LShr, AShr:
		if by, constant := t.Value(n.B); constant && by < uint64(n.Width) {
			n.A = t.demand(n.A, shiftedFrom(n.Op, n.Width, wanted, by))
		}
	case Not:
		n.A = t.demand(n.A, wanted)
	case Ite:
		n.B, n.C = t.demand(n.B, wanted), t.demand(n.C, wanted)
	case Extract:
		n.A = t.demand(n.A, wanted<<n.Low)
	case Concat:
		n.A, n.B = t.demand(n.A, wanted>>t.Width(n.B)), t.demand(n.B, wanted)
	case SExt:
		if from := t.Width(n.A); wanted > Mask(from) {
			wanted |= signBit(from)
		}
		n.A = t.demand(n.A, wanted)
	default:
	}
	return t.rebuild(id, n)
}

// shiftedFrom returns the bits of a shift's operand that reach the wanted bits of its result.
func shiftedFrom(op Op, width uint8, wanted, by uint64) uint64 {
	if op == Shl {
		return wanted >> by
	}
	from := wanted << by & Mask(width)
	if op == AShr && from>>by != wanted {
		from |= signBit(width)
	}
	return from
}
