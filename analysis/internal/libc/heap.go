package libc

import (
	"math/bits"

	"heddle/analysis/internal/machine"
)

var heapModels = []model{
	{"malloc", func(_ *runtime, c *machine.Call) { c.Return(allocate(c, c.Uint(0), false)) }, scheduled},
	{"calloc", (*runtime).calloc, scheduled},
	{"free", (*runtime).free, scheduled},
	{"memcpy memmove", func(_ *runtime, c *machine.Call) { moveBlock(c, c.Pointer(1), false) }, scheduled},
	{"memset", func(_ *runtime, c *machine.Call) { moveBlock(c, c.Machine().Resize(c.Arg(1), 8), true) }, scheduled},
}

func allocate(c *machine.Call, size uint64, zeroed bool) machine.Value {
	return c.Allocate(size, 0, machine.Origin{Storage: machine.Heap, Shared: true, Zeroed: zeroed}).Pointer()
}

func (r *runtime) calloc(c *machine.Call) {
	if overflow, size := bits.Mul64(c.Uint(0), c.Uint(1)); overflow == 0 {
		c.Return(allocate(c, size, true))
	}
}

func (r *runtime) free(c *machine.Call) {
	if isNull(c, c.Pointer(0)) {
		return
	}
	if o := c.Block(c.Pointer(0)); c.Visible(machine.Event{Kind: machine.Free, Object: o.ID, Size: o.Size}) {
		c.Free(o)
	}
}

func moveBlock(c *machine.Call, source machine.Value, fills bool) {
	if c.MoveBlock(c.Pointer(0), source, c.Uint(2), fills) {
		c.Return(c.Pointer(0))
	}
}
