package fragment

import (
	"slices"

	"heddle/analysis/internal/ir"
)

// shape is a function's control flow, as nested loops. A block is named by its first instruction.
type shape struct {
	*ir.Function
	liveness *ir.Liveness
	ends     map[int32]int32
	order    []element
}

// element is a block or a loop. In a list of them, control goes only forwards, or to the head of a
// loop that they are in.
type element struct {
	block int32
	loop  *loop
}

type loop struct {
	heads  []int32 // several only if a goto enters it
	blocks map[int32]bool
	code   []int32
	body   []element

	effects  *effects
	unwieldy bool // unrolling it has failed
}

func (w *walker) shape(id ir.FuncID) *shape {
	if w.shapes[id] == nil {
		f := &w.program.Functions[id]
		s := &shape{Function: f, liveness: f.Liveness(), ends: map[int32]int32{}}
		var blocks []int32
		s.liveness.Blocks(func(start, end int, _, _ []ir.Operand) {
			s.ends[int32(start)], blocks = int32(end), append(blocks, int32(start))
		})
		s.order, w.shapes[id] = s.arrange(blocks, nil), s
	}
	return w.shapes[id]
}

// liveAt includes the register that counts barrier waits.
func (s *shape) liveAt(pc int32) []ir.Operand {
	return extended(s.liveness.At(int(pc)), ir.Operand(s.Registers))
}

func (s *shape) next(block int32) []int32 { return s.Successors(int(s.ends[block] - 1)) }

// arrange orders some blocks by Tarjan's algorithm, leaving out the edges that lead to heads.
func (s *shape) arrange(blocks, heads []int32) (order []element) {
	const done = 1 << 30
	follows := map[int32]bool{}
	for _, b := range blocks {
		follows[b] = !slices.Contains(heads, b)
	}
	number := map[int32]int{}
	var stack []int32
	var visit func(int32) int
	visit = func(b int32) int {
		if number[b] != 0 {
			return number[b]
		}
		stack = append(stack, b)
		own := len(stack)
		number[b] = own
		lowest := done
		for _, next := range slices.Backward(s.next(b)) {
			if follows[next] {
				lowest = min(lowest, visit(next))
			}
		}
		if lowest < own {
			return lowest
		}
		component := slices.Sorted(slices.Values(stack[own-1:]))
		stack = stack[:own-1]
		for _, member := range component {
			number[member] = done
		}
		if lowest == own {
			order = append(order, element{loop: s.newLoop(component)})
		} else {
			order = append(order, element{block: b})
		}
		return done
	}
	for _, b := range blocks {
		visit(b)
	}
	slices.Reverse(order)
	return order
}

func (s *shape) newLoop(blocks []int32) *loop {
	l := &loop{blocks: map[int32]bool{}}
	for _, b := range blocks {
		l.blocks[b] = true
		for pc := b; pc < s.ends[b]; pc++ {
			l.code = append(l.code, pc)
		}
	}
	entered := map[int32]bool{0: true}
	for b := range s.ends {
		for _, next := range s.next(b) {
			entered[next] = entered[next] || !l.blocks[b]
		}
	}
	l.heads = without(blocks, func(b int32) bool { return !entered[b] })
	l.body = s.arrange(blocks, l.heads)
	return l
}
