package ir

import (
	"slices"
	"sync/atomic"
)

// Liveness says which registers may be read again before they are written. It is safe for
// concurrent use.
type Liveness struct {
	function *Function
	blockOf  []int32
	blocks   []liveBlock
	cache    []atomic.Pointer[[]Operand]
}

type liveBlock struct {
	end          int // one past its last instruction
	predecessors []int32
	in, out      []Operand // ascending
}

// Liveness analyses the function. It follows one register at a time back from its uses, so the
// cost is the total length of the live ranges, however many short-lived registers there are.
func (f *Function) Liveness() *Liveness {
	l := &Liveness{function: f, cache: make([]atomic.Pointer[[]Operand], len(f.Code))}
	l.findBlocks()
	readers, writers := l.exposedAccesses()

	// Marks hold register+1, so that they need no clearing between registers.
	marks := make([]struct{ writes, in, out Operand }, len(l.blocks))
	for r, work := range readers {
		register, mark := Operand(r), Operand(r+1)
		for _, b := range writers[r] {
			marks[b].writes = mark
		}
		for len(work) > 0 {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if marks[b].in == mark {
				continue
			}
			marks[b].in = mark
			l.blocks[b].in = append(l.blocks[b].in, register)
			for _, p := range l.blocks[b].predecessors {
				if marks[p].out != mark {
					marks[p].out = mark
					l.blocks[p].out = append(l.blocks[p].out, register)
					if marks[p].writes != mark {
						work = append(work, p)
					}
				}
			}
		}
	}
	return l
}

func (l *Liveness) findBlocks() {
	f := l.function
	leader := make([]bool, len(f.Code)+1)
	leader[len(f.Code)] = true
	for pc := range f.Code {
		if f.Code[pc].Op.EndsBlock() {
			leader[pc+1] = true
			for _, next := range f.Successors(pc) {
				leader[next] = true
			}
		}
	}
	l.blockOf = make([]int32, len(f.Code))
	for pc := range f.Code {
		l.blockOf[pc] = int32(len(l.blocks))
		if leader[pc+1] {
			l.blocks = append(l.blocks, liveBlock{end: pc + 1})
		}
	}
	for b := range l.blocks {
		for _, next := range f.Successors(l.blocks[b].end - 1) {
			if int(next) < len(f.Code) {
				successor := &l.blocks[l.blockOf[next]]
				successor.predecessors = append(successor.predecessors, int32(b))
			}
		}
	}
}

// exposedAccesses lists, for each register, the blocks that read it before they write it, and the
// blocks that write it.
func (l *Liveness) exposedAccesses() (readers, writers [][]int32) {
	f := l.function
	readers, writers = make([][]int32, f.Registers), make([][]int32, f.Registers)
	for pc, b := range l.blockOf {
		listed := func(blocks []int32) bool { return len(blocks) > 0 && blocks[len(blocks)-1] == b }
		f.Uses(pc, func(r Operand) {
			if !listed(writers[r]) && !listed(readers[r]) {
				readers[r] = append(readers[r], b)
			}
		})
		f.Defs(pc, func(r Operand) {
			if !listed(writers[r]) {
				writers[r] = append(writers[r], b)
			}
		})
	}
	return readers, writers
}

// At returns the registers that are live just before pc, ascending. The caller must not change them.
func (l *Liveness) At(pc int) []Operand {
	if cached := l.cache[pc].Load(); cached != nil {
		return *cached
	}
	block := &l.blocks[l.blockOf[pc]]
	if pc == 0 || l.blockOf[pc-1] != l.blockOf[pc] {
		return block.in
	}
	live := slices.Clone(block.out)
	for at := block.end - 1; at >= pc; at-- {
		l.function.Defs(at, func(r Operand) {
			if i, found := slices.BinarySearch(live, r); found {
				live = slices.Delete(live, i, i+1)
			}
		})
		l.function.Uses(at, func(r Operand) {
			if i, found := slices.BinarySearch(live, r); !found {
				live = slices.Insert(live, i, r)
			}
		})
	}
	l.cache[pc].Store(&live)
	return live
}

// Blocks visits each basic block in order: its instructions are Code[start:end], and in and out
// are the registers that are live before and after them.
func (l *Liveness) Blocks(visit func(start, end int, in, out []Operand)) {
	start := 0
	for i := range l.blocks {
		block := &l.blocks[i]
		visit(start, block.end, block.in, block.out)
		start = block.end
	}
}
