package llvm

import (
	"cmp"
	"slices"

	"heddle/analysis/internal/ir"
)

// lifetime spans the code where a register is in use. An instruction reads at 2*pc and writes at
// 2*pc+1, so its result can take the register of an operand.
type lifetime struct {
	register    ir.Operand
	first, last int
}

// allocateRegisters renumbers the registers: parameters, then Locals, then as few temporaries as a
// linear scan needs. It also fills in Loops.
func (o *optimizer) allocateRegisters() {
	liveness := o.Liveness()
	renamed := make([]ir.Operand, o.Registers)
	count := ir.Operand(0)
	for r, pinned := range o.pinned {
		if pinned {
			renamed[r] = count
			count++
		}
	}
	var busyUntil []int // of each temporary
	for _, life := range o.temporaries(liveness) {
		free := slices.IndexFunc(busyUntil, func(last int) bool { return last < life.first })
		if free < 0 {
			free, busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		busyUntil[free], renamed[life.register] = life.last, count+ir.Operand(free)
	}

	for pc := range o.Code {
		if in := &o.Code[pc]; in.Op == ir.Loop {
			for _, r := range liveness.At(pc) {
				o.Loops[in.Imm] = append(o.Loops[in.Imm], renamed[r])
			}
			slices.Sort(o.Loops[in.Imm])
		}
	}
	rename := func(r *ir.Operand) { *r = renamed[*r] }
	for pc := range o.Code {
		o.reads(&o.Code[pc], rename)
		o.writes(&o.Code[pc], rename)
	}
	for i := range o.Locals {
		rename(&o.Locals[i].Register)
	}
	o.Registers = int(count) + len(busyUntil)
}

// temporaries returns the lifetimes of the registers that can be shared, by their start.
func (o *optimizer) temporaries(liveness *ir.Liveness) []lifetime {
	lives := slices.Repeat([]lifetime{{first: -1}}, o.Registers)
	liveness.Blocks(func(start, end int, in, out []ir.Operand) {
		now := 2 * start
		touch := func(r ir.Operand) {
			if lives[r].first < 0 {
				lives[r] = lifetime{register: r, first: now}
			}
			lives[r].last = now
		}
		for _, r := range in {
			touch(r)
		}
		for pc := start; pc < end; pc++ {
			now = 2 * pc
			o.Uses(pc, touch)
			now++
			o.Defs(pc, touch)
		}
		for _, r := range out {
			touch(r)
		}
	})
	lives = slices.DeleteFunc(lives, func(life lifetime) bool { return life.first < 0 || o.pinned[life.register] })
	slices.SortStableFunc(lives, func(a, b lifetime) int { return cmp.Compare(a.first, b.first) })
	return lives
}
