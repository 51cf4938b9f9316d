package llvm

import (
	"regexp"
	"strconv"
	"strings"

	"heddle/analysis/internal/ir"
)

// asmOperand is one of the numbered operands of inline assembly.
type asmOperand struct {
	constraint string
	address    *value // of one that is in memory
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
}

var (
	// asmNoise matches comments, numbered labels, and data for other sections, as in Linux's LOCK_PREFIX.
	asmNoise     = regexp.MustCompile(`#.*|/\*.*?\*/|(?m:^\s*\d+:)|(?s:\.pushsection.*?\.popsection|\.section.*?\.previous)`)
	asmReference = regexp.MustCompile(`^\$(?:(\d+)|\{(\d+):\w\})$`)
	asmStackSlot = regexp.MustCompile(`^-?\w*\(%[er]sp\)$`)
	asmMnemonic  = regexp.MustCompile(`^(xchg|xadd|cmpxchg|inc|dec|add|sub|and|or|xor)([bwlq]?)$`)
	suffixWidths = map[string]uint8{"b": 8, "w": 16, "l": 32, "q": 64}
)

func (l *lowerer) assembly(in *instruction) (results []ir.Operand) {
	a := &assembler{lowerer: l, in: in, zeroFlag: ir.None}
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
		if output.constraint == "{@ccz}" || output.constraint == "{@cce}" {
			a.setFromFlag(output)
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
			operand.value, operand.width = a.operand(&args[0]), uint8(args[0].typ.width)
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
	case (mnemonic == "sete" || mnemonic == "setz") && len(words) == 1:
		a.setFromFlag(a.resolve(words[0]))
	case match == nil || !a.locked && match[1] != "xchg":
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

func (a *assembler) setFromFlag(operand *asmOperand) {
	switch {
	case a.zeroFlag == ir.None:
		a.refuse()
	case operand.address != nil:
		flag := a.resize(ir.Resize, a.zeroFlag, 1, 8)
		a.emit(ir.Instr{Op: ir.Store, Width: 8, Site: a.atomicSite(operand.address, 8)}, a.operand(operand.address), flag)
	default:
		operand.value = a.resize(ir.Resize, a.zeroFlag, 1, operand.width)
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
