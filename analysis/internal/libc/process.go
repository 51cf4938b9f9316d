package libc

import "heddle/analysis/internal/machine"

var processModels = []model{
	{"__heddle_start", (*runtime).start, scheduled},
	{"exit", func(r *runtime, c *machine.Call) { r.exit(c, c.Phase()) }, scheduled},
	{"_exit _Exit quick_exit", func(_ *runtime, c *machine.Call) { c.EndProcess() }, scheduled},
	{"abort", (*runtime).abort, scheduled},
	{"__assert_fail __assert", (*runtime).failAssertion, scheduled},
	{"__heddle_unsupported", func(_ *runtime, c *machine.Call) { c.Unsupported("%s", label(c, c.Arg(0))) }, scheduled},
	{"assert", (*runtime).assert, scheduled},
	{"reach_error __VERIFIER_error", (*runtime).reachError, scheduled | overrides},
}

// start runs the constructors, main, and exit: one phase each.
func (r *runtime) start(c *machine.Call) {
	phase, constructors := c.Phase(), r.program.Constructors
	if phase > len(constructors) {
		r.exit(c, phase-len(constructors)-1)
		return
	}
	c.SetPhase(phase + 1)
	if phase < len(constructors) {
		c.Invoke(machine.FunctionPointer(constructors[phase]))
		return
	}
	c.Invoke(machine.FunctionPointer(r.main), machine.Number(uint64(len(r.Args))), r.stringArray(c, "argv", r.Args), r.stringArray(c, "envp", nil))
}

// stringArray makes an array of strings that ends in a null pointer.
func (r *runtime) stringArray(c *machine.Call, name string, texts []string) machine.Value {
	origin := machine.Origin{Storage: machine.Static, Name: name, Shared: true, Internal: true, Zeroed: true}
	size := r.pointerSize()
	array := c.Allocate(uint64(size)*uint64(len(texts)+1), 0, origin)
	for i, text := range texts {
		o := c.Allocate(uint64(len(text)+1), 0, origin)
		for at := range len(text) {
			c.Store(c.Machine().Offset(o.Pointer(), int64(at)), 1, machine.Number(uint64(text[at])))
		}
		c.PokeValue(machine.Word{Object: array, Offset: uint32(i) * size}, o.Pointer())
	}
	return array.Pointer()
}

// exit runs the next destructor, or ends the process when all are done.
func (r *runtime) exit(c *machine.Call, done int) {
	if done == len(r.program.Destructors) {
		c.EndProcess()
	}
	c.SetPhase(c.Phase() + 1)
	c.Invoke(machine.FunctionPointer(r.program.Destructors[done]))
}

func (r *runtime) abort(c *machine.Call) {
	if r.verifier {
		c.Assume(machine.Value{})
	}
	c.Crash(machine.Assert, "the program aborts")
}

func (r *runtime) failAssertion(c *machine.Call) {
	c.Crash(machine.Assert, "assertion failed: "+label(c, c.Arg(0)))
}

// assert serves a program that never included assert.h.
func (r *runtime) assert(c *machine.Call) {
	if !c.Require(c.NonZero(0)) {
		c.Crash(machine.Assert, "assertion failed")
	}
}

func (r *runtime) reachError(c *machine.Call) {
	c.Crash(machine.Assert, "`"+c.Name()+"` is reached")
}
