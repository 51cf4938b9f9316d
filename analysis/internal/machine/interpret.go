package machine

import "heddle/analysis/internal/ir"

// run executes a thread until it pauses before an event, or halts.
func (m *Machine) run(t *Thread) {
	for m.runFrame(t, t.top()) {
	}
}

// operands reads an instruction's operands.
type operands struct{ registers, constants []Value }

func (o *operands) get(operand ir.Operand) Value {
	if operand < 0 {
		return o.constants[^operand]
	}
	return o.registers[operand]
}

// runFrame executes the top frame until that changes, and reports whether the thread goes on. The
// common concrete cases are inline; everything else is a call.
func (m *Machine) runFrame(t *Thread, f *Frame) bool {
	code, registers := f.Function.Code, t.Registers(f)
	from := operands{registers, m.constants}
	wraps, addresses := m.Checks&Overflow == 0, mask(m.pointerWidth())
	for {
		in := &code[f.PC]
		m.Instructions++
		if m.Hooks.Instruction != nil {
			m.Hooks.Instruction(t)
		}
		switch in.Op {
		case ir.Move:
			registers[in.Dst] = from.get(in.A)
		case ir.Add:
			if a, b := from.get(in.A), from.get(in.B); a.Term|b.Term == 0 && wraps {
				registers[in.Dst] = Value{Bits: (a.Bits + b.Bits) & mask(in.Width)}
			} else {
				registers[in.Dst] = m.arithmetic(in, a, b)
			}
		case ir.Sub, ir.Mul, ir.Shl, ir.LShr, ir.AShr, ir.And, ir.Or, ir.Xor:
			if a, b := from.get(in.A), from.get(in.B); wraps {
				registers[in.Dst] = m.Binary(in.Op, in.Width, a, b)
			} else {
				registers[in.Dst] = m.arithmetic(in, a, b)
			}
		case ir.UDiv, ir.SDiv, ir.URem, ir.SRem:
			if a, b := from.get(in.A), from.get(in.B); b.Term == 0 && b.Bits != 0 && b.Bits != mask(in.Width) {
				registers[in.Dst] = m.Binary(in.Op, in.Width, a, b)
			} else {
				registers[in.Dst] = m.arithmetic(in, a, b)
			}
		case ir.Eq, ir.Ne:
			if a, b := from.get(in.A), from.get(in.B); a.Term|b.Term == 0 {
				registers[in.Dst] = truth((a.Bits == b.Bits) == (in.Op == ir.Eq))
			} else {
				registers[in.Dst] = m.Binary(in.Op, in.Width, a, b)
			}
		case ir.Slt:
			if a, b := from.get(in.A), from.get(in.B); a.Term|b.Term == 0 {
				registers[in.Dst] = truth(SignExtend(a.Bits, in.Width) < SignExtend(b.Bits, in.Width))
			} else {
				registers[in.Dst] = m.Binary(in.Op, in.Width, a, b)
			}
		case ir.Ult, ir.Ule, ir.Sle:
			registers[in.Dst] = m.Binary(in.Op, in.Width, from.get(in.A), from.get(in.B))
		case ir.Resize:
			registers[in.Dst] = m.Resize(from.get(in.A), in.Width)
		case ir.SExt:
			registers[in.Dst] = m.Extend(from.get(in.A), in.From, in.Width)
		case ir.Offset:
			if a := from.get(in.A); a.Term == 0 && a.Object != 0 {
				registers[in.Dst] = Value{Bits: (a.Bits + uint64(in.Imm)) & addresses, Object: a.Object}
			} else {
				registers[in.Dst] = m.Offset(a, in.Imm)
			}
		case ir.Index:
			if a, b := from.get(in.A), from.get(in.B); a.Term|b.Term == 0 && a.Object != 0 {
				registers[in.Dst] = Value{Bits: (a.Bits + uint64(SignExtend(b.Bits, in.From)*in.Imm)) & addresses, Object: a.Object}
			} else {
				width := m.pointerWidth()
				registers[in.Dst] = m.advance(a, m.Binary(ir.Mul, width, m.Extend(b, in.From, width), Number(uint64(in.Imm)&addresses)))
			}
		case ir.Load:
			if bits, done := m.loadQuietly(t, from.get(in.A), in.Width); done {
				if registers[in.Dst] = (Value{Bits: bits}); in.Imm == ir.IsPointer {
					registers[in.Dst].Object = m.space.find(bits)
				}
				break
			}
			size := bytesFor(in.Width)
			o, offset, now := m.reach(from.get(in.A), size, Read, Reads)
			if !now {
				return false
			}
			v := m.loadFrom(o, offset, size, in.Order)
			if in.Width%8 != 0 {
				v = m.Resize(v, in.Width)
			} else if in.Imm == ir.IsPointer && v.Object == 0 && v.Term == 0 {
				v.Object = m.space.find(v.Bits)
			}
			registers[in.Dst] = v
		case ir.Store:
			if m.storeQuietly(t, from.get(in.A), in.Width, from.get(in.B)) {
				break
			}
			size := bytesFor(in.Width)
			o, offset, now := m.reach(from.get(in.A), size, Write, Writes)
			if !now {
				return false
			}
			v := from.get(in.B)
			if in.Width%8 != 0 {
				v = m.Resize(v, uint8(size*8))
			}
			m.storeTo(o, offset, size, v, in.Order)
		case ir.Jump:
			f.PC = int32(in.Imm)
			continue
		case ir.Branch:
			condition := from.get(in.A)
			target, otherwise := in.Targets()
			arm := int32(0)
			if condition.Bits == 0 && (condition.Term == 0 || !m.Decide(condition)) {
				target, arm = otherwise, 1
			}
			if m.Hooks.Branch != nil {
				m.Hooks.Branch(t, f, arm)
			}
			f.PC = target
			continue
		case ir.Switch:
			f.PC = m.switchTarget(t, f, in, from.get(in.A))
			continue
		case ir.Loop:
			m.poll()
			m.passLoopHead(t, f, in.Imm)
		case ir.Call:
			return m.callFunction(t, f, in)
		case ir.Return:
			return m.returnFrom(t, f, in)
		default:
			if !m.runUncommon(t, f, in, &from) {
				return false
			}
		}
		f.PC++
	}
}

func (m *Machine) switchTarget(t *Thread, f *Frame, in *ir.Instr, v Value) int32 {
	table := &f.Function.Switches[in.Imm]
	arm, target := len(table.Values), table.Default
	for i, value := range table.Values {
		if v.Term == 0 && v.Bits == value || v.Term != 0 && m.Decide(m.Binary(ir.Eq, m.Terms.Width(v.Term), v, Number(value))) {
			arm, target = i, table.Targets[i]
			break
		}
	}
	if m.Hooks.Branch != nil {
		m.Hooks.Branch(t, f, int32(arm))
	}
	return target
}

// runUncommon executes an instruction that stays in its block, and reports whether it is done.
func (m *Machine) runUncommon(t *Thread, f *Frame, in *ir.Instr, from *operands) bool {
	optional := func(operand ir.Operand) Value {
		if operand == ir.None {
			return Value{}
		}
		return from.get(operand)
	}
	a, b, c := optional(in.A), optional(in.B), optional(in.C)
	var result Value
	switch in.Op {
	case ir.Undef:
		result = m.uninitializedRegister(t, f, in)
	case ir.Select:
		result = m.Select(in.Width, c, a, b)
	case ir.ThreadLocal:
		result = t.threadLocals[in.Imm].Pointer()
	case ir.Update, ir.CompareSwap:
		o, offset, now := m.reach(a, bytesFor(in.Width), Update, Reads|Writes)
		if !now {
			return false
		}
		result = m.updateAt(o, offset, in, b, c)
	case ir.Fence:
		m.fence(t, in.Order)
	case ir.Copy, ir.Fill:
		return m.moveBlock(f, a, b, m.Pin(c), in.Imm, in.Op == ir.Fill)
	case ir.Alloca:
		local := &f.Function.Locals[in.Imm]
		origin := Origin{Name: local.Name, Type: local.Type, Site: local.Site, Shared: !local.Private, Internal: f.Function.Library}
		if origin.Site == 0 || origin.Internal {
			origin.Site = f.Site()
		}
		result = m.allocateOnStack(t, m.Pin(a), local.Align, origin).Pointer()
	case ir.StackSave:
		if t.stackTop != nil {
			result = Number(uint64(t.stackTop.Base))
		}
	case ir.StackRestore:
		keep := t.stackTop
		for keep != f.stackBelow && uint64(keep.Base) != m.Pin(a) {
			keep = keep.below
		}
		return m.popStack(t, keep)
	case ir.VaStart:
		return m.startVarargs(f, a)
	case ir.Unreachable:
		m.crash(Assert, "control reaches code that is marked unreachable")
	case ir.Unsupported:
		m.abandon(Unsupported, "%s is not supported", f.Function.Notes[in.Imm])
	default:
		result = m.float(in, a, b)
	}
	if in.Dst != ir.None {
		from.registers[in.Dst] = result
	}
	return true
}
