package llvm

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"heddle/analysis/internal/ir"
)

// asmOperand is one of the numbered operands of inline assembly.
type asmOperand struct {
	constraint string
	address    *value // of one that is in memory
	given      *value // of one that is in a register
	value      ir.Operand
	width      uint8
}

// assembler follows a few lines of x86 assembly: those that programs use for atomic operations.
type assembler struct {
	*lowerer
	in       *instruction
	list     []*asmOperand
	outputs  []*asmOperand
	locked   bool
	zeroFlag ir.Operand
	carry    ir.Operand
}

var (
	// asmNoise matches comments, numbered labels, and data for other sections, as in Linux's LOCK_PREFIX.
	asmNoise     = regexp.MustCompile(`#.*|/\*.*?\*/|(?m:^\s*\d+:)|(?s:\.pushsection.*?\.popsection|\.section.*?\.previous)`)
	asmReference = regexp.MustCompile(`^\$(?:(\d+)|\{(\d+):\w\})$`)
	asmStackSlot = regexp.MustCompile(`^-?\w*\(%[er]sp\)$`)
	asmMnemonic  = regexp.MustCompile(`^(xchg|xadd|cmpxchg|inc|dec|add|sub|and|or|xor|mov|sbb|bt[src]?|in|out)([bwlq]?)$`)
	suffixWidths = map[string]uint8{"b": 8, "w": 16, "l": 32, "q": 64}
)

func (l *lowerer) assembly(in *instruction) (results []ir.Operand) {
	a := &assembler{lowerer: l, in: in, zeroFlag: ir.None, carry: ir.None}
	a.bindOperands()
	text := strings.ToLower(asmNoise.ReplaceAllString(in.detail, ""))
	for _, statement := range strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == '\n' }) {
		words := strings.Fields(strings.ReplaceAll(statement, ",", " "))
		if len(words) > 0 && (words[0] == "lock" || words[0] == "rep") {
			a.locked, words = words[0] == "lock", words[1:]
		}
		if len(words) > 0 {
			a.statement(words[0], words[1:])
			a.locked = false
		}
	}
	for _, output := range a.outputs {
		if condition, isFlag := strings.CutPrefix(output.constraint, "{@cc"); isFlag {
			a.setFromFlag(output, strings.TrimSuffix(condition, "}"))
		}
		results = append(results, a.read(output))
	}
	return results
}

func (a *assembler) refuse() { fail("the inline assembly %.60q", a.in.detail) }

func (a *assembler) bindOperands() {
	args, results := a.in.args[1:], a.in.typ.parts()
	for constraint := range strings.SplitSeq(a.in.operands, ",") {
		if constraint == "" || constraint[0] == '~' {
			continue
		}
		operand := &asmOperand{constraint: strings.TrimLeft(constraint, "=&*%"), value: ir.None}
		inMemory := strings.Contains(constraint, "*")
		number, _, _ := strings.Cut(operand.constraint, "{") // "0a" ties it, and names the register too
		if tied, err := strconv.Atoi(number); err == nil && tied >= 0 && tied < len(a.list) {
			operand = a.list[tied]
		}
		a.list = append(a.list, operand)
		switch {
		case constraint[0] == '=' && !inMemory && len(a.outputs) < len(results):
			operand.width = results[len(a.outputs)].Width
			a.outputs = append(a.outputs, operand)
			continue
		case len(args) == 0:
			a.refuse()
		case inMemory:
			operand.address = &args[0]
		default:
			operand.given, operand.value, operand.width = &args[0], a.operand(&args[0]), uint8(args[0].typ.width)
		}
		args = args[1:]
	}
}

func (a *assembler) read(operand *asmOperand) ir.Operand {
	if operand.value == ir.None {
		a.refuse()
	}
	return operand.value
}

// resolve finds the operand that a word such as `$0`, `${1:k}`, `($2)` or `$$1` stands for.
func (a *assembler) resolve(word string) *asmOperand {
	if n, err := strconv.ParseInt(strings.TrimPrefix(word, "$$"), 0, 64); err == nil && word[0] == '$' {
		return &asmOperand{value: a.number(uint64(n)), width: 64}
	}
	if inner, indirect := strings.CutPrefix(word, "("); indirect {
		if register := a.resolve(strings.TrimSuffix(inner, ")")); register.given != nil && register.given.typ.kind == pointerKind {
			return &asmOperand{address: register.given, value: ir.None}
		}
	}
	match := asmReference.FindStringSubmatch(word)
	if match == nil {
		a.refuse()
	}
	index, err := strconv.Atoi(match[1] + match[2])
	if err != nil || index >= len(a.list) {
		a.refuse()
	}
	return a.list[index]
}

func (a *assembler) statement(mnemonic string, words []string) {
	match := asmMnemonic.FindStringSubmatch(mnemonic)
	switch {
	case mnemonic == "nop" || mnemonic == "pause":
	case mnemonic == "ud2":
		a.callWithoutArguments("abort")
	case mnemonic == "mfence" || mnemonic == "lfence" || mnemonic == "sfence",
		a.locked && len(words) == 2 && (words[0] == "$$0" || words[0] == "$$0x0") && asmStackSlot.MatchString(words[1]):
		a.emit(ir.Instr{Op: ir.Fence, Order: ir.Sequential})
	case mnemonic == "rdtsc":
		a.readCounter()
	case strings.HasPrefix(mnemonic, "set") && len(words) == 1:
		a.setFromFlag(a.resolve(words[0]), mnemonic[3:])
	case match == nil:
		a.refuse()
	case strings.HasPrefix(match[1], "bt") && len(words) == 2:
		a.testBit(match[1], a.resolve(words[0]), a.resolve(words[1]))
	case !a.locked && match[1] != "xchg" && len(words) == 2:
		a.plain(match[1], suffixWidths[match[2]], a.resolve(words[0]), a.resolve(words[1]))
	case !a.locked && match[1] != "xchg":
		a.refuse()
	case (match[1] == "inc" || match[1] == "dec") && len(words) == 1:
		step := map[string]string{"inc": "$$1", "dec": "$$-1"}[match[1]]
		a.atomic("add", suffixWidths[match[2]], a.resolve(step), a.resolve(words[0]))
	case len(words) == 2:
		a.atomic(match[1], suffixWidths[match[2]], a.resolve(words[0]), a.resolve(words[1]))
	default:
		a.refuse()
	}
}

func (a *assembler) flag(condition string) ir.Operand {
	name, negated := strings.CutPrefix(condition, "n")
	flag, known := map[string]ir.Operand{"z": a.zeroFlag, "e": a.zeroFlag, "c": a.carry, "b": a.carry}[name]
	if !known || flag == ir.None {
		a.refuse()
	}
	if negated {
		return a.op(ir.Xor, 1, flag, a.number(1))
	}
	return flag
}

func (a *assembler) setFromFlag(operand *asmOperand, condition string) {
	a.assign(operand, a.resize(ir.Resize, a.flag(condition), 1, 8), 8, ir.Plain)
}

func (a *assembler) assign(operand *asmOperand, v ir.Operand, width uint8, order ir.Ordering) {
	if operand.address != nil {
		a.emit(ir.Instr{Op: ir.Store, Width: width, Order: order, Site: a.atomicSite(operand.address, width)}, a.operand(operand.address), v)
	} else {
		operand.value, operand.given = a.resize(ir.Resize, v, width, operand.width), nil
	}
}

func (a *assembler) loadFrom(address ir.Operand, named *value, width uint8) ir.Operand {
	return a.compute(ir.Instr{Op: ir.Load, Width: width, Order: ir.Acquire, Site: a.atomicSite(named, width)}, address)
}

// plain lowers an instruction without a lock. On x86 a load acquires and a store releases.
func (a *assembler) plain(name string, width uint8, source, target *asmOperand) {
	switch width = cmp.Or(width, target.width, source.width); {
	case width == 0:
		a.refuse()
	case name == "mov" && source.address != nil:
		a.assign(target, a.loadFrom(a.operand(source.address), source.address, width), width, ir.Release)
	case name == "mov":
		a.assign(target, a.resize(ir.Resize, a.read(source), source.width, width), width, ir.Release)
	case name == "sbb" && source == target:
		a.assign(target, a.resize(ir.SExt, a.flag("c"), 1, width), width, ir.Plain)
	case name == "in":
		a.assign(target, a.callLibrary("__heddle_port", a.primitive(fmt.Sprint("i", width)))[0], width, ir.Plain)
	case name == "out":
		a.callWithoutArguments("__heddle_port")
	default:
		a.refuse()
	}
}

// testBit lowers bt, bts, btr and btc. A bit's number may lead past the operand, so it picks a byte.
func (a *assembler) testBit(name string, number, memory *asmOperand) {
	if memory.address == nil || a.locked == (name == "bt") {
		a.refuse()
	}
	bit := a.resize(ir.SExt, a.read(number), number.width, 64)
	index := ir.Instr{Op: ir.Index, Width: a.pointerWidth(), From: 64, Imm: 1}
	address := a.compute(index, a.operand(memory.address), a.op64(ir.AShr, bit, a.number(3)))
	mask := a.resize(ir.Resize, a.op64(ir.Shl, a.number(1), a.op64(ir.And, bit, a.number(7))), 64, 8)
	update := func(op ir.UpdateOp, operand ir.Operand) ir.Operand {
		return a.compute(ir.Instr{Op: ir.Update, Width: 8, Order: ir.Sequential, Imm: op, Site: a.atomicSite(memory.address, 8)}, address, operand)
	}
	var old ir.Operand
	switch name {
	case "bts":
		old = update(ir.UpdateOr, mask)
	case "btc":
		old = update(ir.UpdateXor, mask)
	case "btr":
		old = update(ir.UpdateAnd, a.op(ir.Xor, 8, mask, a.number(0xff)))
	default:
		old = a.loadFrom(address, memory.address, 8)
	}
	a.carry = a.op(ir.Ne, 8, a.op(ir.And, 8, old, mask), a.number(0))
}

// readCounter lowers rdtsc, which fills edx and eax.
func (a *assembler) readCounter() {
	count := a.callLibrary("__heddle_cycles", a.primitive("i64"))[0]
	for _, output := range a.outputs {
		switch output.constraint {
		case "{ax}":
			a.assign(output, a.resize(ir.Resize, count, 64, 32), 32, ir.Plain)
		case "{dx}":
			a.assign(output, a.op64(ir.LShr, count, a.number(32)), 64, ir.Plain)
		case "A":
			a.assign(output, count, 64, ir.Plain)
		}
	}
}

// atomic lowers a locked instruction. Its width is that of its register unless a suffix gives one.
func (a *assembler) atomic(name string, width uint8, source, memory *asmOperand) {
	if name == "xchg" && memory.address == nil {
		source, memory = memory, source
	}
	if width == 0 && source.constraint != "" {
		width = source.width
	}
	if memory.address == nil || width == 0 {
		a.refuse()
	}
	operand := a.resize(ir.Resize, a.read(source), source.width, width)
	if name != "xchg" {
		a.carry = ir.None
	}
	switch name {
	case "cmpxchg":
		accumulator := a.accumulator()
		expected := a.resize(ir.Resize, a.read(accumulator), accumulator.width, width)
		var old ir.Operand
		old, a.zeroFlag = a.compareSwap(memory.address, width, expected, operand, ir.Sequential, ir.Sequential)
		for _, other := range a.list {
			if other.constraint == accumulator.constraint {
				other.value = a.resize(ir.Resize, old, width, other.width)
			}
		}
	case "xchg":
		source.value = a.resize(ir.Resize, a.update(ir.UpdateSwap, memory.address, width, operand, ir.Sequential), width, source.width)
	default:
		operation := strings.Replace(name, "xadd", "add", 1)
		if _, known := updates[operation]; !known {
			a.refuse()
		}
		old := a.update(updates[operation], memory.address, width, operand, ir.Sequential)
		a.zeroFlag = a.op(ir.Eq, width, a.op(binaryOps[operation], width, old, operand), a.number(0))
		if name == "xadd" {
			source.value = a.resize(ir.Resize, old, width, source.width)
		}
	}
}

func (a *assembler) accumulator() *asmOperand {
	for _, operand := range a.list {
		if operand.constraint == "{ax}" && operand.value != ir.None {
			return operand
		}
	}
	a.refuse()
	return nil
}
