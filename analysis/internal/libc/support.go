package libc

import (
	"strings"

	"heddle/analysis/internal/machine"
)

// supportModels are what the library's C code cannot do in C. See c/library.h.
var supportModels = []model{
	{"__heddle_unsupported", func(_ *runtime, c *machine.Call) { c.Unsupported("%s", label(c, c.Arg(0))) }, scheduled | mayFail},
	{"__heddle_assuming", (*runtime).assuming, scheduled},
	{"__heddle_allocate", func(_ *runtime, c *machine.Call) {
		c.Return(internalBlock(c, label(c, c.Arg(1)), c.Uint(0)).Pointer())
	}, scheduled},
	{"__heddle_enter", func(_ *runtime, c *machine.Call) { c.BeginLibrarySection(false) }, scheduled},
	{"__heddle_enter_waiting", func(_ *runtime, c *machine.Call) { c.BeginLibrarySection(true) }, scheduled},
	{"__heddle_leave", func(_ *runtime, c *machine.Call) { c.EndSection() }, scheduled},
	{"__heddle_await", (*runtime).await, scheduled},
	{"__heddle_print", func(_ *runtime, c *machine.Call) { show(c, loadBytes(c, c.Pointer(0), c.Uint(1))) }, scheduled},
	{"__heddle_map", (*runtime).mapPages, scheduled},
	{"__heddle_unmap", (*runtime).unmapPages, scheduled},

	// The front end calls these for inline assembly.
	{"__heddle_port", func(_ *runtime, c *machine.Call) {
		c.Machine().Notices.Assume("an I/O port can give any value, and changes no memory")
		if results := c.Site().Results; len(results) > 0 {
			c.Return(c.Input("an I/O port", results[0].Width, false))
		}
	}, scheduled},
	{"__heddle_cycles", func(_ *runtime, c *machine.Call) {
		c.Machine().Notices.Assume("`rdtsc` can give any value")
		c.Return(c.Input("rdtsc", 64, false))
	}, scheduled},
}

func internalBlock(c *machine.Call, name string, size uint64) *machine.Object {
	return c.Allocate(size, 0, machine.Origin{Storage: machine.Heap, Name: name, Shared: true, Internal: true, Zeroed: true})
}

func (r *runtime) assuming(c *machine.Call) {
	const mostNamed = 24
	notices, subject := &c.Machine().Notices, label(c, c.Arg(1))
	if len(notices.Assumptions) >= mostNamed {
		subject = "…"
	}
	notices.Assume(strings.Replace(label(c, c.Arg(0)), "%s", subject, 1))
}

func (r *runtime) wholePages(c *machine.Call, arg int) uint64 {
	size := c.Uint(arg)
	return max(size, (size+pageSize-1)&^(pageSize-1)&(^uint64(0)>>(64-8*r.pointerSize())))
}

func (r *runtime) mapPages(c *machine.Call) {
	c.Return(r.allocate(c, machine.Number(r.wholePages(c, 0)), pageSize, true))
}

func (r *runtime) unmapPages(c *machine.Call) {
	o := c.Target(c.Pointer(0))
	if o == nil || o.Storage != machine.Heap {
		return
	}
	if c.Uint(0) != uint64(o.Base) || r.wholePages(c, 1) < uint64(o.Size) {
		c.Machine().Notices.Assume("no access reaches the unmapped part of a mapping")
	} else if c.Visible(freeing(o)) {
		c.Free(o)
	}
}

// await is a cancellation point.
func (r *runtime) await(c *machine.Call) {
	if r.testCancel(c) {
		c.Await(c.NonZero(0))
	} else {
		c.EndSection()
	}
}
