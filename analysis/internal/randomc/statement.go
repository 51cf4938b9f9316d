package randomc

import (
	"fmt"
	"strings"
)

func (g *generator) statements(count, depth int) {
	simple := []func(){g.declare, g.declare, g.assign, g.assign, g.assign, g.update, g.shuffle, g.show, g.someCall, g.atomics, g.heap}
	compound := []func(int){g.conditional, g.loop, g.choice, g.jumps, g.sizedArray}
	for range 1 + g.IntN(count) {
		if depth > 0 && g.IntN(3) == 0 {
			pick(g, compound...)(depth - 1)
		} else {
			pick(g, simple...)()
		}
	}
}

func (g *generator) block(depth int, variables ...variable) {
	g.line("{")
	g.within(variables, func() { g.statements(4, depth) })
	g.line("}")
}

func (g *generator) declare() {
	v := variable{name: g.fresh("v"), typ: g.anyType()}
	if g.IntN(6) == 0 {
		g.line("static %s = %s;", v.declaration(), g.initializer(v.typ, g.literal))
	} else {
		g.line("%s = %s;", v.declaration(), g.initializer(v.typ, g.leaf))
	}
	g.scope = append(g.scope, v)
}

func (g *generator) assign() {
	if v := pick(g, g.scope...); v.typ.fields != nil && g.IntN(2) == 0 {
		g.line("%s = %s;", v.name, g.value(v.typ))
		return
	}
	target, t := g.lvalue(expressionDepth)
	g.line("%s = %s;", target, g.value(t))
}

func (g *generator) update() {
	if target, t := g.lvalue(expressionDepth); t.isFloat {
		g.line("%s *= 0.5;", target)
	} else {
		g.line("%s %s (uwidest)%s;", target, pick(g, "+=", "-=", "*=", "^=", "|=", "&="), g.integer(2))
	}
}

// shuffle reads old values of variables while it changes them, which copy propagation must respect.
func (g *generator) shuffle() {
	a, b := g.fresh("a"), g.fresh("b")
	g.line("unsigned %s = %s, %s = %s;", a, g.integer(1), b, g.integer(1))
	for range 3 {
		g.line("%s;", strings.NewReplacer("A", a, "B", b).Replace(pick(g,
			"A = B++", "B = A-- * 3", "A += ++B", "A = (B = A, B + 1)", "B = A & 1 ? A++ : --A", "A = B = A * B",
			"A = ({ unsigned old = B; B = A; old; })", "A = B++ + (A & 2 ? 1 : A)", "A = exchange(&B, A)",
			"A = fetch_add(&B, A)", "A = swap_if_even(&B, A)", "A = count_down(&B, A)",
		)))
	}
	g.line("show(__LINE__, (uint64_t)%s << 32 | %s);", a, b)
}

func (g *generator) show() { g.line("show(__LINE__, %s);", g.integer(expressionDepth)) }

func (g *generator) showAll(text string, t *cType) {
	switch {
	case t.isFloat:
		g.line("show(__LINE__, bits_of(%s));", text)
	case t.isScalar():
		g.line("show(__LINE__, %s);", text)
	case t.element != nil:
		g.showAll(fmt.Sprintf("%s[%d]", text, g.IntN(arrayLength)), t.element)
	}
	for _, field := range t.fields {
		g.showAll(text+"."+field.name, field.typ)
	}
}

func (g *generator) someCall() {
	if len(g.functions) > 0 && g.calls > 0 && g.loops == 0 {
		g.calls--
		g.call(pick(g, g.functions...))
	}
}

func (g *generator) call(f function) {
	callee := f.name
	if g.IntN(2) == 0 {
		callee = g.fresh("table")
		g.line("static __typeof__(%s) *const %s[2] = {0, %s};", f.name, callee, f.name)
		callee += "[1]"
	}
	var args []string
	for _, param := range f.params {
		args = append(args, g.value(param.typ))
	}
	result := variable{name: g.fresh("r"), typ: f.result}
	g.line("%s = %s(%s);", result.declaration(), callee, strings.Join(args, ", "))
	g.showAll(result.name, result.typ)
	g.scope = append(g.scope, result)
}

func (g *generator) atomics() {
	t, cell, expected := pick(g, integers[:10]...).name, g.fresh("cell"), g.fresh("expected")
	g.line("static _Atomic %s %s; static %s %s, %s_plain;", t, cell, t, expected, cell)
	for range 3 {
		operation := strings.NewReplacer("C", cell, "E", expected, "V", "("+t+")"+g.integer(1)).Replace(pick(g,
			"atomic_fetch_"+pick(g, "add", "sub", "or", "xor", "and")+"(&C, V)", "atomic_exchange_explicit(&C, V, memory_order_acq_rel)",
			"atomic_compare_exchange_strong(&C, &E, V)", "C ^= V", "C = V", "C", "E",
			"__atomic_fetch_"+pick(g, "nand", "min", "max")+"(&C_plain, V, 0)", "__sync_add_and_fetch(&C_plain, V)",
			"__sync_val_compare_and_swap(&C_plain, E, V)",
		))
		g.line("show(__LINE__, %s);", operation)
	}
}

func (g *generator) heap() {
	t, cells, cursor := g.valueType(), g.fresh("cells"), g.fresh("cursor")
	g.line("%s *%s = %s, *%s = %s + 2;", t.name, cells, pick(g, "calloc(3, sizeof *"+cells+")", "malloc(3 * sizeof *"+cells+")"), cursor, cells)
	g.line("*%s-- = %s;", cursor, g.value(t))
	g.line("%s[-1] = %s;", cursor, g.value(t))
	g.line("memcpy(%s, %s, sizeof *%s);", cursor, pick(g, cells, cursor+" + 1"), cursor)
	g.line("show(__LINE__, (%s - %s) + (%s > %s));", cursor, cells, cursor, cells)
	g.showAll("(*("+t.name+" *)(uintptr_t)"+cursor+")", t)
	g.line("free(%s);", cells)
}

func (g *generator) conditional(depth int) {
	g.line("if (%s)", g.integer(2))
	if g.block(depth); g.IntN(2) == 0 {
		g.line("else")
		g.block(depth)
	}
}

func (g *generator) loop(depth int) {
	counter := g.fresh("i")
	g.line("for (int %s = 0; %s < %d && (%s < 2 || %s); %s++) {", counter, counter, 1+g.IntN(4), counter, g.integer(1), counter)
	g.line("if (!(%s & 3)) %s;", g.integer(1), pick(g, "break", "continue"))
	g.loops++
	g.block(depth)
	g.loops--
	g.line("}")
}

func (g *generator) choice(depth int) {
	g.line("switch ((%s)%s %% 4) {", pick(g, "int8_t", "unsigned", "int64_t"), g.integer(2))
	for _, i := range g.Perm(5)[:3] {
		g.line("%s:", []string{"case 0", "case -1", "case 1", "case 2 ... 3", "default"}[i])
		g.block(depth)
		g.line("%s;", pick(g, "break", "break", ""))
	}
	g.line("}")
}

// jumps makes a loop that has two entries.
func (g *generator) jumps(depth int) {
	rounds, first, second := g.fresh("rounds"), g.fresh("first"), g.fresh("second")
	g.line("int %s = 2;", rounds)
	g.line("if (%s & 1) goto %s;", g.integer(1), second)
	g.loops++
	for _, label := range []string{first, second} {
		g.line("%s:", label)
		g.block(depth)
	}
	g.loops--
	g.line("if (--%s) goto %s;", rounds, first)
}

func (g *generator) sizedArray(depth int) {
	t, name := g.scalarType(), g.fresh("sized")
	g.line("{ %s %s[1 + (%s & 3)][%d + (%s & 1)];", t.name, name, g.integer(1), arrayLength, g.integer(1))
	g.line("memset(%s, 0, sizeof %s);", name, name)
	row := variable{name: fmt.Sprintf("%s[sizeof %s / sizeof *%s - 1]", name, name, name), typ: &cType{element: t}}
	g.block(depth, row)
	g.showAll(row.name, row.typ)
	g.line("}")
}
