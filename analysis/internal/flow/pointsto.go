package flow

import (
	"context"
	"slices"

	"heddle/analysis/internal/ir"
)

// object is a variable, an allocation site or a function.
type object struct {
	name     string
	typ      ir.TypeID
	heap     bool
	private  bool      // no other thread can reach it, or none can write it
	function ir.FuncID // or -1
	cells    map[int32]node
	// What is stored at an unknown offset reaches every cell, and every cell reaches a load from one.
	storedAnywhere, heldAnywhere node
	offsets                      map[int32]bool
}

// target is where a pointer points.
type target struct {
	object *object
	offset int32
}

const (
	anyOffset = -1
	// mostOffsets collapses an object that a pointer walks through in a loop.
	mostOffsets = 64
)

// pointsTo is an inclusion-based analysis that tells fields apart by constant offsets. It builds
// the call graph as function pointers resolve.
type pointsTo struct {
	*values
	targets  map[node][]target
	known    map[fact]bool
	pending  []fact
	edges    map[[2]node]bool
	watchers map[node][]func(target)

	globals []*object
	results []node // by function
	entered []bool
	uses    []memoryUse
	calls   []call
}

type fact struct {
	node node
	target
}

// memoryUse is an instruction that goes through a pointer.
type memoryUse struct {
	at            Point
	pointer       node
	size          int32 // 0 if unknown
	reads, writes bool
}

// call is an edge of the call graph.
type call struct {
	from   Point
	to     ir.FuncID
	spawns bool
}

func solvePointsTo(ctx context.Context, program *ir.Program) *pointsTo {
	p := &pointsTo{
		values: newValues(program), targets: map[node][]target{}, known: map[fact]bool{},
		edges: map[[2]node]bool{}, watchers: map[node][]func(target){}, entered: make([]bool, len(program.Functions)),
	}
	functions := make([]*object, len(program.Functions))
	for id := range functions {
		functions[id] = p.newObject(object{private: true})
		functions[id].function, p.results = ir.FuncID(id), append(p.results, p.fresh())
	}
	for _, global := range program.Globals {
		p.globals = append(p.globals, p.newObject(object{name: global.Name, typ: global.Type, private: global.ReadOnly || global.Library}))
	}
	point := func(n node, constant ir.Constant) {
		if constant.Kind == ir.GlobalAddress {
			p.add(n, target{p.globals[constant.Index], 0}.moved(int64(constant.Bits)))
		} else if constant.Kind == ir.FunctionAddress {
			p.add(n, target{functions[constant.Index], 0})
		}
	}
	for index, constant := range program.Constants {
		point(constantNode(index), constant)
	}
	for id, global := range program.Globals {
		for _, pointer := range global.Pointers {
			point(p.cell(target{p.globals[id], 0}.moved(pointer.Offset), true), pointer.Target)
		}
	}
	for _, root := range roots(program) {
		p.enter(root)
	}
	for step := 0; len(p.pending) > 0 && (step%4096 != 0 || ctx.Err() == nil); step++ {
		next := p.pending[0]
		p.pending = p.pending[1:]
		p.targets[next.node] = append(p.targets[next.node], next.target)
		for _, watcher := range p.watchers[next.node] {
			watcher(next.target)
		}
	}
	return p
}

// roots are the functions that the main thread runs.
func roots(program *ir.Program) []ir.FuncID {
	ids := slices.Concat(program.Constructors, program.Destructors)
	if main, found := program.Lookup("main"); found {
		ids = append(ids, main)
	}
	return ids
}

func (p *pointsTo) newObject(o object) *object {
	o.function, o.cells, o.offsets = -1, map[int32]node{}, map[int32]bool{}
	o.storedAnywhere, o.heldAnywhere = p.fresh(), p.fresh()
	p.flow(o.storedAnywhere, o.heldAnywhere)
	return &o
}

func (t target) moved(bytes int64) target {
	offset := int64(t.offset) + bytes
	if t.offset == anyOffset || offset < 0 || offset >= 1<<30 || (!t.object.offsets[int32(offset)] && len(t.object.offsets) >= mostOffsets) {
		return target{t.object, anyOffset}
	}
	t.object.offsets[int32(offset)] = true
	return target{t.object, int32(offset)}
}

// cell returns the node that a store to a target goes to, or that a load comes from.
func (p *pointsTo) cell(t target, storing bool) node {
	o := t.object
	switch {
	case t.offset == anyOffset && storing:
		return o.storedAnywhere
	case t.offset == anyOffset:
		return o.heldAnywhere
	case o.cells[t.offset] == 0:
		o.cells[t.offset] = p.fresh()
		p.flow(o.storedAnywhere, o.cells[t.offset])
		p.flow(o.cells[t.offset], o.heldAnywhere)
	}
	return o.cells[t.offset]
}

func (p *pointsTo) add(n node, t target) {
	if f := (fact{n, t}); n != 0 && !p.known[f] {
		p.known[f], p.pending = true, append(p.pending, f)
	}
}

// each calls visit with every target that a node has, now or later.
func (p *pointsTo) each(n node, visit func(target)) {
	p.watchers[n] = append(p.watchers[n], visit)
	for _, t := range p.targets[n] {
		visit(t)
	}
}

func (p *pointsTo) flow(from, to node) {
	if edge := [2]node{from, to}; from != 0 && !p.edges[edge] {
		p.edges[edge] = true
		p.each(from, func(t target) { p.add(to, t) })
	}
}

// blur is flow that loses the offset.
func (p *pointsTo) blur(from, to node) {
	p.each(from, func(t target) { p.add(to, target{t.object, anyOffset}) })
}

func (p *pointsTo) load(pointer, into node) {
	p.each(pointer, func(t target) { p.flow(p.cell(t, false), into) })
}

func (p *pointsTo) store(pointer, value node) {
	p.each(pointer, func(t target) { p.flow(value, p.cell(t, true)) })
}

func (p *pointsTo) enter(id ir.FuncID) {
	if !p.entered[id] {
		p.entered[id] = true
		p.walk(id, p.constrain, p.flow)
	}
}

func (p *pointsTo) constrain(in instruction) {
	size := int32(in.Width+7) / 8
	switch in.Op {
	case ir.Move, ir.Resize, ir.SExt, ir.Select:
		for _, from := range in.carried() {
			p.flow(from, in.dst)
		}
	case ir.Offset:
		p.each(in.a, func(t target) { p.add(in.dst, t.moved(in.Imm)) })
	case ir.ThreadLocal:
		p.add(in.dst, target{p.globals[in.Imm], 0})
	case ir.Alloca:
		local := &p.program.Functions[in.at.Function].Locals[in.Imm]
		p.add(in.dst, target{p.newObject(object{name: local.Name, typ: local.Type, private: local.Private}), 0})
	case ir.Load:
		p.load(in.a, in.dst)
		p.uses = append(p.uses, memoryUse{in.at, in.a, size, true, false})
	case ir.Store:
		p.store(in.a, in.b)
		p.uses = append(p.uses, memoryUse{in.at, in.a, size, false, true})
	case ir.Update, ir.CompareSwap:
		p.load(in.a, in.dst)
		p.store(in.a, in.b)
		p.store(in.a, in.c)
		p.uses = append(p.uses, memoryUse{in.at, in.a, size, true, true})
	case ir.Copy:
		p.copyBlock(in.at, in.a, in.b)
	case ir.Fill:
		p.uses = append(p.uses, memoryUse{in.at, in.a, 0, false, true})
	case ir.Return:
		for _, result := range []node{in.a, in.b, in.c} {
			p.flow(result, p.results[in.at.Function])
		}
	case ir.Call:
		if in.call.Callee != ir.Indirect {
			p.call(in, in.call.Callee)
		}
		p.eachFunction(in.a, func(callee ir.FuncID) { p.call(in, callee) })
	default:
		for _, from := range in.carried() {
			p.blur(from, in.dst)
		}
	}
}

func (p *pointsTo) eachFunction(pointer node, visit func(ir.FuncID)) {
	p.each(pointer, func(t target) {
		if t.object.function >= 0 && t.offset == 0 {
			visit(t.object.function)
		}
	})
}

func (p *pointsTo) copyBlock(at Point, to, from node) {
	source, destination, copied := p.fresh(), p.fresh(), p.fresh()
	p.blur(from, source)
	p.blur(to, destination)
	p.load(source, copied)
	p.store(destination, copied)
	p.uses = append(p.uses, memoryUse{at, from, 0, true, false}, memoryUse{at, to, 0, false, true})
}

func (p *pointsTo) pass(from Point, callee ir.FuncID, args []node, spawns bool) {
	p.calls = append(p.calls, call{from, callee, spawns})
	p.enter(callee)
	for i := range min(len(args), len(p.program.Functions[callee].Params)) {
		p.flow(args[i], p.parameter(callee, i))
	}
}

func (p *pointsTo) call(in instruction, callee ir.FuncID) {
	function := &p.program.Functions[callee]
	if len(function.Code) > 0 {
		p.pass(in.at, callee, in.args, false)
		p.flow(p.results[callee], in.dst)
		return
	}
	args := append(slices.Clone(in.args), 0, 0, 0, 0)
	spawn := func(routine, argument node) {
		p.eachFunction(routine, func(id ir.FuncID) { p.pass(in.at, id, []node{argument}, true) })
	}
	switch function.Name {
	case "pthread_create":
		spawn(args[2], args[3])
	case "thrd_create":
		spawn(args[1], args[2])
	case "memcpy", "memmove":
		p.copyBlock(in.at, args[0], args[1])
		p.flow(args[0], in.dst)
	case "memset":
		p.uses = append(p.uses, memoryUse{in.at, args[0], 0, false, true})
		p.flow(args[0], in.dst)
	default:
		p.callUnknown(in)
	}
}

// callUnknown stands for any other library function: it may call back a function that it is given,
// and return a new object or a pointer into an argument.
func (p *pointsTo) callUnknown(in instruction) {
	returnsPointer := len(in.call.Results) > 0 && in.call.Results[0].Class == ir.Pointer
	if returnsPointer {
		p.add(in.dst, target{p.newObject(object{name: in.call.Holder, typ: in.call.Pointee, heap: true}), 0})
	}
	for _, arg := range in.args {
		p.eachFunction(arg, func(id ir.FuncID) { p.pass(in.at, id, nil, false) })
		if returnsPointer {
			p.blur(arg, in.dst)
		}
	}
}
