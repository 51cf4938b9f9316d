package flow

import "heddle/analysis/internal/ir"

// node is a value, or a part of memory, in a graph of what can flow where. 0 is none.
type node int32

// values numbers a program's values. Registers are reused, so each definition gets a node of its
// own; only a register that is live across blocks also has one node for the whole function.
type values struct {
	program   *ir.Program
	count     node
	registers []node // each function's first
}

func newValues(program *ir.Program) *values {
	v := &values{program: program, count: 1 + node(len(program.Constants))}
	for id := range program.Functions {
		v.registers = append(v.registers, v.count)
		v.count += node(program.Functions[id].Registers)
	}
	return v
}

func (v *values) fresh() node {
	v.count++
	return v.count - 1
}

func constantNode(index int) node { return node(1 + index) }

func (v *values) parameter(function ir.FuncID, index int) node {
	return v.registers[function] + node(index)
}

// instruction is an ir.Instr with nodes for its operands.
type instruction struct {
	*ir.Instr
	at           Point
	a, b, c, dst node
	call         *ir.CallSite
	args         []node // of a call, all of whose results are dst
}

// walk visits a function's instructions, and calls copies for each value that leaves its block.
func (v *values) walk(id ir.FuncID, visit func(instruction), copies func(from, to node)) {
	function := &v.program.Functions[id]
	if len(function.Code) == 0 {
		return
	}
	defined := map[ir.Operand]node{}
	use := func(operand ir.Operand) node {
		switch {
		case operand == ir.None:
			return 0
		case operand < 0:
			return constantNode(int(^operand))
		case defined[operand] != 0:
			return defined[operand]
		}
		return v.registers[id] + node(operand)
	}
	function.Liveness().Blocks(func(start, end int, _, liveOut []ir.Operand) {
		clear(defined)
		for pc := start; pc < end; pc++ {
			in := &function.Code[pc]
			current := instruction{Instr: in, at: Point{id, int32(pc)}, a: use(in.A), b: use(in.B), c: use(in.C), dst: v.fresh()}
			if in.Op == ir.Call {
				current.call = &function.Calls[in.Imm]
				for _, arg := range current.call.Args {
					current.args = append(current.args, use(arg.Value))
				}
			}
			function.Defs(pc, func(register ir.Operand) { defined[register] = current.dst })
			visit(current)
		}
		for _, register := range liveOut {
			if from := defined[register]; from != 0 {
				copies(from, v.registers[id]+node(register))
			}
		}
	})
}

// carried returns the operands whose bits can end up in an instruction's result, if it only computes.
func (in *instruction) carried() []node {
	switch {
	case in.Op == ir.Select, in.Op >= ir.Add && in.Op <= ir.Xor:
		return []node{in.a, in.b}
	case in.Op == ir.Move, in.Op == ir.Resize, in.Op == ir.SExt, in.Op == ir.Offset, in.Op == ir.Index:
		return []node{in.a}
	}
	return nil
}
