package term

import "math/bits"

// known is what holds of a term's value whatever its symbols are.
type known struct {
	zeros, ones uint64 // the bits that are always clear, and always set; ones is thus a lower bound
	max         uint64 // unsigned
}

func (k known) nonNegative(width uint8) bool { return k.zeros&signBit(width) != 0 }

// lowZeros returns how many low bits are always clear.
func (k known) lowZeros() uint8 { return uint8(bits.TrailingZeros64(^k.zeros)) }

// upTo sets every bit below the highest one that is set.
func upTo(value uint64) uint64 { return Mask(uint8(bits.Len64(value))) }

// infer derives a term's facts from its operands'.
func (t *Table) infer(s *shape) known {
	mask := Mask(s.Width)
	a, b, c := &t.entries[s.A], &t.entries[s.B], &t.entries[s.C]
	k := known{max: mask}
	switch s.Op {
	case Const:
		k = known{^s.payload, s.payload, s.payload}
	case Not:
		k.zeros, k.ones = a.ones, a.zeros
	case And:
		k = known{a.zeros | b.zeros, a.ones & b.ones, min(a.max, b.max)}
	case Or:
		k.zeros, k.ones = a.zeros&b.zeros, a.ones|b.ones
	case Xor:
		k.zeros, k.ones = a.zeros&b.zeros|a.ones&b.ones, a.zeros&b.ones|a.ones&b.zeros
	case Ite:
		k = known{b.zeros & c.zeros, b.ones & c.ones, max(b.max, c.max)}
	case Extract:
		k = known{a.zeros >> s.Low, a.ones >> s.Low, a.max >> s.Low}
	case Concat:
		k = known{a.zeros<<b.Width | b.zeros, a.ones<<b.Width | b.ones, a.max<<b.Width | b.max}
	case SExt:
		k.zeros, k.ones = uint64(Signed(a.Width, a.zeros)), uint64(Signed(a.Width, a.ones))
	case Shl, LShr, AShr:
		k = inferShift(s.Op, a, b)
	case Add, Mul, UDiv, URem:
		k = inferArithmetic(s.Op, a, b)
	default:
	}
	k.max = min(k.max, ^k.zeros&mask)
	k.zeros = (k.zeros | ^upTo(k.max)) & mask
	k.ones &= mask
	return k
}

func inferShift(op Op, a, b *entry) known {
	k := known{max: Mask(a.Width)}
	if op == LShr {
		k.max = a.max >> b.ones
	}
	if b.Op == Const {
		k.ones = Apply(op, a.Width, a.ones, b.payload)
		k.zeros = ^Apply(op, a.Width, ^a.zeros&Mask(a.Width), b.payload)
	}
	return k
}

func inferArithmetic(op Op, a, b *entry) known {
	k := known{max: Mask(a.Width)}
	switch op {
	case Add:
		k.zeros = Mask(min(a.lowZeros(), b.lowZeros()))
		if sum, carry := bits.Add64(a.max, b.max, 0); carry == 0 {
			k.max = sum
		}
	case Mul:
		k.zeros = Mask(a.lowZeros() + b.lowZeros())
		if high, product := bits.Mul64(a.max, b.max); high == 0 {
			k.max = product
		}
	case UDiv:
		if b.ones != 0 {
			k.max = a.max / b.ones
		}
	default:
		k.max = a.max
		if b.ones != 0 {
			k.max = min(a.max, b.max-1)
		}
	}
	return k
}
