package term

import (
	"fmt"
	"slices"
	"strings"
)

// Subterms returns every term that occurs in the roots, once, with operands before their users.
func (t *Table) Subterms(roots ...ID) []ID {
	t.marks = append(t.marks, make([]uint32, len(t.entries)-len(t.marks))...)
	if t.walking++; t.walking == 0 {
		clear(t.marks)
		t.walking++
	}
	var found []ID
	reach := func(id ID) {
		if id != 0 && t.marks[id] != t.walking {
			t.marks[id] = t.walking
			found = append(found, id)
		}
	}
	for _, root := range roots {
		reach(root)
	}
	for next := 0; next < len(found); next++ {
		n := t.Node(found[next])
		reach(n.A)
		reach(n.B)
		reach(n.C)
	}
	slices.Sort(found)
	return found
}

// Symbols visits each symbol of a term once, oldest first. The visitor may use the table.
func (t *Table) Symbols(root ID, visit func(ID)) {
	for _, id := range t.Subterms(root) {
		if t.entries[id].Op == Symbol {
			visit(id)
		}
	}
}

// Substitute replaces each symbol of a term with what replace returns for it, unless that is 0, and
// simplifies the result. Replacements are not themselves searched.
func (t *Table) Substitute(root ID, replace func(symbol ID) ID) ID {
	changed := map[ID]ID{}
	for _, id := range t.Subterms(root) {
		n := t.Node(id)
		var now ID
		if n.Op == Symbol {
			now = replace(id)
		} else {
			for _, operand := range [...]*ID{&n.A, &n.B, &n.C} {
				if to, ok := changed[*operand]; ok {
					*operand = to
				}
			}
			now = t.rebuild(id, n)
		}
		if now != 0 && now != id {
			changed[id] = now
		}
	}
	if now, ok := changed[root]; ok {
		return now
	}
	return root
}

// rebuild returns the term id with the operands of n.
func (t *Table) rebuild(id ID, n Node) ID {
	switch {
	case n == t.Node(id):
		return id
	case n.Op == Not:
		return t.Not(n.A)
	case n.Op == Ite:
		return t.Ite(n.A, n.B, n.C)
	case n.Op == Extract:
		return t.Extract(n.A, n.Low, n.Width)
	case n.Op == Concat:
		return t.Concat(n.A, n.B)
	case n.Op == SExt:
		return t.SExt(n.A, n.Width)
	default:
		return t.Binary(n.Op, n.A, n.B)
	}
}

// String shows a term for debugging. Parts that lie deep in it are shown by their IDs.
func (t *Table) String(id ID) string {
	const levels = 8
	var text strings.Builder
	t.print(&text, id, levels)
	return text.String()
}

func (t *Table) print(text *strings.Builder, id ID, levels int) {
	switch e := t.entries[id]; {
	case id == 0:
		text.WriteString("none")
	case e.Op == Const:
		fmt.Fprint(text, e.payload)
	case e.Op == Symbol && e.undefined:
		fmt.Fprintf(text, "u%d", id)
	case e.Op == Symbol:
		fmt.Fprintf(text, "s%d", id)
	case e.Op == Before:
		a, b := t.Ordered(id)
		fmt.Fprintf(text, "(before %d %d)", a, b)
	case levels == 0:
		fmt.Fprintf(text, "#%d", id)
	default:
		fmt.Fprintf(text, "(%v", e.Op)
		if e.Op == Extract || e.Op == SExt {
			fmt.Fprintf(text, "[%d:%d]", e.Low, e.Low+e.Width)
		}
		for _, operand := range [...]ID{e.A, e.B, e.C} {
			if operand != 0 {
				text.WriteByte(' ')
				t.print(text, operand, levels-1)
			}
		}
		text.WriteByte(')')
	}
}
