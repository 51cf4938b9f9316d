package flow

import (
	"slices"

	"heddle/analysis/internal/ir"
)

// control is one function's blocks, and the branches that decide whether each one runs.
type control struct {
	blockOf    []int32
	starts     []int32
	successors [][]int32 // the block after the last is the exit
	guards     [][]Branch
}

func newControl(id ir.FuncID, function *ir.Function) *control {
	c := &control{blockOf: make([]int32, len(function.Code))}
	var ends []int
	function.Liveness().Blocks(func(start, end int, _, _ []ir.Operand) {
		for pc := start; pc < end; pc++ {
			c.blockOf[pc] = int32(len(c.starts))
		}
		c.starts, ends = append(c.starts, int32(start)), append(ends, end-1)
	})
	exit := int32(len(ends))
	c.successors, c.guards = make([][]int32, exit+1), make([][]Branch, exit+1)
	for block, last := range ends {
		for _, pc := range function.Successors(last) {
			c.successors[block] = append(c.successors[block], c.blockOf[pc])
		}
	}
	after := c.postDominators()
	guard := func(branch Branch, from, until int32) {
		for block := from; block != until && block != exit; block = after[block] {
			c.guards[block] = append(c.guards[block], branch)
		}
	}
	guard(Entry(id), 0, exit)
	for block, last := range ends {
		for arm, pc := range arms(function, &function.Code[last]) {
			guard(Branch{Point{id, int32(last)}, int32(arm)}, c.blockOf[pc], after[block])
		}
	}
	for block := range c.guards {
		if len(c.guards[block]) == 0 {
			c.guards[block] = []Branch{Entry(id)}
		}
	}
	return c
}

func arms(function *ir.Function, in *ir.Instr) []int32 {
	switch in.Op {
	case ir.Branch:
		ifTrue, ifFalse := in.Targets()
		return []int32{ifTrue, ifFalse}
	case ir.Switch:
		return append(slices.Clone(function.Switches[in.Imm].Targets), function.Switches[in.Imm].Default)
	default:
		return nil
	}
}

// postDominators returns each block's nearest one, by iterating to a fixed point. The last block of
// a loop that never ends counts as a way out.
func (c *control) postDominators() []int32 {
	exit := int32(len(c.starts))
	forward, backward := slices.Clone(c.successors), make([][]int32, exit+1)
	for block, successors := range forward {
		for _, next := range successors {
			backward[next] = append(backward[next], int32(block))
		}
	}
	rank := make([]int, exit+1) // in postorder of the reversed graph, from 1
	var order []int32
	leave := func(root int32) {
		forward[root] = append(slices.Clone(forward[root]), exit)
		rank[root] = -1
		for stack := []int32{root}; len(stack) > 0; {
			top := stack[len(stack)-1]
			if i := slices.IndexFunc(backward[top], func(block int32) bool { return rank[block] == 0 }); i >= 0 {
				rank[backward[top][i]], stack = -1, append(stack, backward[top][i])
			} else {
				stack, order = stack[:len(stack)-1], append(order, top)
				rank[top] = len(order)
			}
		}
	}
	for _, onlyReturns := range []bool{true, false} {
		for block := exit - 1; block >= 0; block-- {
			if rank[block] == 0 && (!onlyReturns || len(forward[block]) == 0) {
				leave(block)
			}
		}
	}
	rank[exit] = len(order) + 1

	after := slices.Repeat([]int32{-1}, int(exit)+1)
	after[exit] = exit
	for changed := true; changed; {
		changed = false
		for _, block := range slices.Backward(order) {
			nearest := int32(-1)
			for _, next := range forward[block] {
				if after[next] < 0 {
					continue
				}
				for nearest >= 0 && next != nearest {
					if rank[next] < rank[nearest] {
						next = after[next]
					} else {
						nearest = after[nearest]
					}
				}
				nearest = next
			}
			changed = changed || after[block] != nearest
			after[block] = nearest
		}
	}
	return after
}

// reaches reports whether control can go from one instruction to another.
func (c *control) reaches(from, to int32) bool {
	if c.blockOf[from] == c.blockOf[to] && from < to {
		return true
	}
	visited := make([]bool, len(c.successors))
	for pending := slices.Clone(c.successors[c.blockOf[from]]); len(pending) > 0; pending = pending[1:] {
		if block := pending[0]; !visited[block] {
			visited[block], pending = true, append(pending, c.successors[block]...)
		}
	}
	return visited[c.blockOf[to]]
}
