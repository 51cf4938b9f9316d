package term

// Not returns the bitwise complement, which for a condition is its negation.
func (t *Table) Not(a ID) ID {
	n := t.Node(a)
	if n.Op == Not {
		return n.A
	}
	return t.node(Node{Op: Not, Width: n.Width, A: a})
}

// Ite returns a if the condition holds, and otherwise b.
func (t *Table) Ite(condition, a, b ID) ID {
	width := t.Width(a)
	if t.Width(condition) != 1 || width != t.Width(b) {
		panic("term: ite needs a condition and two values of one width")
	}
	if n := t.Node(condition); n.Op == Not {
		condition, a, b = n.A, b, a
	}
	if n := t.Node(a); n.Op == Ite && n.A == condition {
		a = n.B
	}
	if n := t.Node(b); n.Op == Ite && n.A == condition {
		b = n.C
	}
	c, x, y := t.entries[condition].known, t.entries[a].known, t.entries[b].known
	switch {
	case a == b || c.ones == 1:
		return a
	case c.max == 0:
		return b
	case width > 1:
	case x.ones == 1:
		return t.Binary(Or, condition, b)
	case x.max == 0:
		return t.Binary(And, t.Not(condition), b)
	case y.ones == 1:
		return t.Implies(condition, a)
	case y.max == 0:
		return t.Binary(And, condition, a)
	}
	return t.node(Node{Op: Ite, Width: width, A: condition, B: a, C: b})
}

// All returns the conjunction of conditions, as a balanced tree.
func (t *Table) All(conditions ...ID) ID { return t.balance(And, conditions) }

// Any returns the disjunction of conditions, as a balanced tree.
func (t *Table) Any(conditions ...ID) ID { return t.balance(Or, conditions) }

// Implies returns the condition that b holds if a does.
func (t *Table) Implies(a, b ID) ID { return t.Binary(Or, t.Not(a), b) }

func (t *Table) balance(op Op, conditions []ID) ID {
	switch len(conditions) {
	case 0:
		return t.Bool(op == And)
	case 1:
		return conditions[0]
	}
	half := len(conditions) / 2
	return t.Binary(op, t.balance(op, conditions[:half]), t.balance(op, conditions[half:]))
}
