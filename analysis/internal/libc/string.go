package libc

import (
	"heddle/analysis/internal/ir"
	"heddle/analysis/internal/machine"
)

// These are too common to be worth a run of the compiler; c/string.c has the rest. Each shared byte
// is an event, as it would be in C, and the phase counts them.
var stringModels = []model{
	{"memcpy memmove __memcpy_chk __memmove_chk", func(_ *runtime, c *machine.Call) { moveBlock(c, c.Pointer(1), false) }, scheduled},
	{"memset __memset_chk", func(_ *runtime, c *machine.Call) { moveBlock(c, c.Machine().Resize(c.Arg(1), 8), true) }, scheduled},
	{"bzero explicit_bzero", func(_ *runtime, c *machine.Call) { c.MoveBlock(c.Pointer(0), machine.Value{}, c.Uint(1), true) }, scheduled},
	{"strlen", (*runtime).measureString, scheduled},
	{"strcmp strcoll", (*runtime).compareStrings, scheduled},
	{"strcpy __strcpy_chk", (*runtime).copyString, scheduled},
}

func moveBlock(c *machine.Call, source machine.Value, fills bool) {
	if c.MoveBlock(c.Pointer(0), source, c.Uint(2), fills) {
		c.Return(c.Pointer(0))
	}
}

func element(c *machine.Call, arg, index int) machine.Value {
	return c.Machine().Offset(c.Pointer(arg), int64(index))
}

func (r *runtime) measureString(c *machine.Call) {
	for ; ; c.SetPhase(c.Phase() + 1) {
		if b, loaded := c.LoadAlone(element(c, 0, c.Phase()), 1); !loaded || is(c, b, 0) {
			c.ReturnInt(int64(c.Phase()))
			return
		}
	}
}

// walkString holds each byte of one argument in turn, and calls visit until that reports false.
func walkString(c *machine.Call, arg int, visit func(index int) bool) {
	for ; ; c.SetPhase(c.Phase() + 1) {
		if c.Phase()%2 == 0 {
			b, loaded := c.LoadAlone(element(c, arg, c.Phase()/2), 1)
			if !loaded {
				return
			}
			c.Hold(b)
		} else if !visit(c.Phase() / 2) {
			return
		}
	}
}

func (r *runtime) compareStrings(c *machine.Call) {
	m := c.Machine()
	walkString(c, 0, func(index int) bool {
		b, loaded := c.LoadAlone(element(c, 1, index), 1)
		if loaded && !m.Decide(m.Binary(ir.Eq, 8, c.Held(), b)) {
			c.Return(m.Binary(ir.Sub, 64, m.Resize(c.Held(), 64), m.Resize(b, 64)))
			return false
		}
		return loaded && !is(c, b, 0)
	})
}

func (r *runtime) copyString(c *machine.Call) {
	c.Return(c.Pointer(0))
	walkString(c, 1, func(index int) bool {
		return c.StoreAlone(element(c, 0, index), 1, c.Held()) && !is(c, c.Held(), 0)
	})
}
