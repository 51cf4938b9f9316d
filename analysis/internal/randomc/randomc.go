// Package randomc generates sequential C programs that have no undefined behaviour, so that Heddle's
// machine can be compared with a real one.
//
// A program needs two functions: record(line, value), to which it passes what it computes, and
// disguise(value), which must return its argument and is a chance to make it symbolic.
//
// Expressions have no side effects and statements have at most one sequence of them, so the order
// of evaluation cannot matter. Arithmetic that could overflow is done on unsigned types.
package randomc

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"

	"heddle/analysis/internal/clang"
)

//go:embed prelude.h
var prelude string

const (
	structCount   = 4
	globalCount   = 10
	functionCount = 6
	arrayLength   = 3
)

// cType is a scalar, an array or a struct.
type cType struct {
	name     string
	unsigned string // of an integer: the type in which it wraps around
	isFloat  bool
	fields   []variable
	element  *cType
}

type variable struct {
	name     string
	typ      *cType
	bitWidth int
}

type function struct {
	name   string
	result *cType
	params []variable
}

var integers = []*cType{
	{name: "int8_t", unsigned: "unsigned"}, {name: "uint8_t", unsigned: "unsigned"}, {name: "char", unsigned: "unsigned"},
	{name: "int16_t", unsigned: "unsigned"}, {name: "uint16_t", unsigned: "unsigned"},
	{name: "int", unsigned: "unsigned"}, {name: "unsigned", unsigned: "unsigned"},
	{name: "long", unsigned: "uintptr_t"}, {name: "int64_t", unsigned: "uint64_t"}, {name: "uint64_t", unsigned: "uint64_t"},
	{name: "widest", unsigned: "uwidest"}, {name: "uwidest", unsigned: "uwidest"},
}

var (
	floats      = []*cType{{name: "float", isFloat: true}, {name: "double", isFloat: true}}
	otherScalar = []*cType{{name: "_Bool"}, {name: "enum colour"}}
	bitFields   = []*cType{{name: "int"}, {name: "unsigned"}, {name: "int64_t"}, {name: "uint64_t"}}
	word        = &cType{name: "union word", fields: []variable{
		{name: "whole", typ: integers[9]}, {name: "halves[1]", typ: integers[6]}, {name: "bytes[5]", typ: integers[0]},
	}}
)

type generator struct {
	*rand.Rand
	out       *strings.Builder
	structs   []*cType
	scope     []variable
	functions []function
	names     int
	calls     int // that the current function may still make
	loops     int // around the current statement
}

// Program returns the files of the program for a seed: a header and two C files.
func Program(seed uint64) []clang.File {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))} //nolint:gosec // seeded, so that a failure can be repeated
	header, files := new(strings.Builder), [2]*strings.Builder{{}, {}}
	for _, g.out = range files {
		g.line(`#include "program.h"`)
	}
	g.out = header
	g.line("%s", prelude)
	for _, t := range integers {
		g.line("DIVISION(%s, %s)", t.name, t.name)
	}
	for range structCount {
		g.defineStruct()
	}
	for range globalCount {
		global, storage := variable{name: g.fresh("g"), typ: g.anyType()}, pick(g, "", "", "volatile ", "_Thread_local ")
		if !global.typ.isScalar() && storage == "volatile " {
			storage = ""
		}
		fmt.Fprintf(header, "extern %s%s;\n", storage, global.declaration())
		fmt.Fprintf(pick(g, files[:]...), "%s%s = %s;\n", storage, global.declaration(), g.initializer(global.typ, g.literal))
		g.scope = append(g.scope, global)
	}
	for range functionCount {
		g.out = pick(g, files[:]...)
		fmt.Fprintf(header, "%s;\n", g.defineFunction())
	}
	g.out = files[0]
	g.defineMain()
	return []clang.File{
		{Name: "program.h", Content: []byte(header.String())},
		{Name: "main.c", Content: []byte(files[0].String())},
		{Name: "other.c", Content: []byte(files[1].String())},
	}
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) line(format string, args ...any) { fmt.Fprintf(g.out, format+"\n", args...) }

func (g *generator) fresh(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (t *cType) isScalar() bool { return t.fields == nil && t.element == nil }

func (v variable) declaration() string {
	switch {
	case v.bitWidth > 0:
		return fmt.Sprintf("%s %s : %d", v.typ.name, v.name, v.bitWidth)
	case v.typ.element != nil:
		return variable{name: fmt.Sprintf("%s[%d]", v.name, arrayLength), typ: v.typ.element}.declaration()
	}
	return v.typ.name + " " + v.name
}

func (g *generator) scalarType() *cType {
	return pick(g, pick(g, integers, integers, integers, integers, floats, otherScalar)...)
}

// valueType returns a type that can be assigned, passed and returned.
func (g *generator) valueType() *cType {
	if g.IntN(3) > 0 {
		return g.scalarType()
	}
	return pick(g, append([]*cType{word}, g.structs...)...)
}

func (g *generator) anyType() *cType {
	if g.IntN(5) == 0 {
		return &cType{element: g.valueType()}
	}
	return g.valueType()
}

func (g *generator) defineStruct() {
	t := &cType{name: "struct " + g.fresh("s")}
	hasBitFields := g.IntN(2) == 0
	g.line("%s {", t.name)
	for range 1 + g.IntN(4) {
		field := variable{name: g.fresh("m"), typ: g.anyType()}
		if hasBitFields && g.IntN(4) > 0 {
			kind := g.IntN(len(bitFields))
			field.typ, field.bitWidth = bitFields[kind], 1+g.IntN(32<<(kind/2))
		}
		t.fields = append(t.fields, field)
		g.line("\t%s;", field.declaration())
	}
	g.line("}%s;", pick(g, "", "", "", " __attribute__((packed))"))
	g.structs = append(g.structs, t)
}

func (g *generator) initializer(t *cType, scalar func(*cType) string) string {
	var items []string
	switch {
	case t.isScalar():
		return scalar(t)
	case t == word:
		items = append(items, scalar(t.fields[0].typ))
	case t.element != nil:
		for range 1 + g.IntN(arrayLength) {
			items = append(items, g.initializer(t.element, scalar))
		}
	default:
		for _, field := range t.fields {
			items = append(items, g.initializer(field.typ, scalar))
		}
	}
	return "{" + strings.Join(items, ", ") + "}"
}

func (g *generator) defineFunction() (prototype string) {
	f := function{name: g.fresh("f"), result: g.valueType()}
	var params []string
	for range 1 + g.IntN(7) {
		f.params = append(f.params, variable{name: g.fresh("p"), typ: g.valueType()})
		params = append(params, f.params[len(params)].declaration())
	}
	prototype = fmt.Sprintf("%s %s(%s)", f.result.name, f.name, strings.Join(params, ", "))
	g.line("%s {", prototype)
	g.calls = 2
	g.within(f.params, func() {
		g.statements(8, 2)
		g.line("return %s;", g.value(f.result))
	})
	g.line("}")
	g.functions = append(g.functions, f)
	return prototype
}

func (g *generator) defineMain() {
	g.line("int main(void) {")
	for _, f := range g.functions {
		g.within(nil, func() { g.call(f) })
	}
	for _, global := range g.scope {
		g.showAll(global.name, global.typ)
	}
	g.line("}")
}

// within runs body in a scope that has some more variables.
func (g *generator) within(variables []variable, body func()) {
	outer := len(g.scope)
	g.scope = append(g.scope, variables...)
	body()
	g.scope = g.scope[:outer]
}
