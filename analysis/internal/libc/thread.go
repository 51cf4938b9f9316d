package libc

import "heddle/analysis/internal/machine"

var threadModels = []model{
	{"__heddle_thread", (*runtime).runThread, scheduled},
	{"pthread_create", (*runtime).create, scheduled},
	{"pthread_exit", func(r *runtime, c *machine.Call) { r.exitThread(c, c.Pointer(0)) }, scheduled | keepsArgs},
	{"pthread_join", (*runtime).join, scheduled},
	{"pthread_self", func(_ *runtime, c *machine.Call) { c.Return(c.Thread().Handle()) }, scheduled},
}

// The words of a thread's Control object.
const (
	finishedWord = 0  // set when it has exited
	joinedWord   = 4  // set when it has been joined
	wokenWord    = 8  // set by the signal that wakes it
	sleepsOnWord = 12 // the address of the condition variable that it waits on
	resultWord   = 16 // pointer-sized
)

func control(t *machine.Thread, offset uint32) machine.Word {
	return machine.Word{Object: t.Control, Offset: offset}
}

var (
	whenSet   = machine.Guard{Mask: ^uint32(0), Differs: true}
	whenFree  = machine.Guard{Mask: ^uint32(0), Owned: true}
	unguarded = machine.Guard{}
)

func (r *runtime) runThread(c *machine.Call) {
	if c.Phase() == 0 {
		c.SetPhase(1)
		c.Invoke(c.Arg(0), c.Arg(1))
		return
	}
	r.exitThread(c, c.Held())
}

func (r *runtime) create(c *machine.Call) {
	if !c.Visible(machine.Event{Kind: machine.Spawn}) {
		return
	}
	c.Spawn(r.threadEntry, c.Pointer(2), c.Pointer(3), func(child *machine.Thread) {
		c.Store(c.Pointer(0), r.pointerSize(), child.Handle())
	})
}

func (r *runtime) exitThread(c *machine.Call, result machine.Value) {
	finished := control(c.Thread(), finishedWord)
	if !c.Visible(finished.Event(machine.Exit, unguarded)) {
		return
	}
	c.ReleaseStorage()
	c.PokeValue(control(c.Thread(), resultWord), result)
	c.Change(finished, 1, machine.Synchronizes)
	c.Finish()
}

func (r *runtime) join(c *machine.Call) {
	target := c.Machine().ThreadOf(c.Uint(0))
	switch target {
	case nil:
		c.Report(machine.API, "`"+c.Name()+"` is given something that is not a thread")
		c.ReturnInt(errNoThread)
		return
	case c.Thread():
		c.Report(machine.API, "a thread joins itself")
		c.ReturnInt(errDeadlock)
		return
	}
	finished, joined := control(target, finishedWord), control(target, joinedWord)
	if !c.Visible(finished.Event(machine.Join, whenSet)) {
		return
	}
	c.Observe(finished)
	if joined.Peek() != 0 {
		c.Observe(joined)
		c.Report(machine.API, machine.ThreadName(target.Number)+" is joined twice")
		c.ReturnInt(errInvalid)
		return
	}
	c.Change(joined, 1, machine.Synchronizes)
	if !isNull(c, c.Pointer(1)) {
		c.Store(c.Pointer(1), r.pointerSize(), c.PeekValue(control(target, resultWord)))
	}
	c.Joined()
}
