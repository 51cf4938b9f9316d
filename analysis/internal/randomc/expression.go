package randomc

import (
	"fmt"
	"strings"
)

const expressionDepth = 3

func (g *generator) literal(t *cType) string {
	if t.isFloat {
		return fmt.Sprintf("%.3f", g.NormFloat64()*100)
	}
	edge := uint64(1)<<pick(g, 7, 8, 15, 16, 31, 32, 63) - g.Uint64N(2)
	return fmt.Sprintf("(%s)%#xull", t.name, pick(g, g.Uint64(), g.Uint64N(10), -g.Uint64N(10), edge))
}

// lvalue returns a scalar inside some variable.
func (g *generator) lvalue(depth int) (text string, t *cType) {
	v := pick(g, g.scope...)
	for text, t = v.name, v.typ; !t.isScalar(); {
		if t.element != nil {
			text, t = fmt.Sprintf("%s[(unsigned)%s %% %d]", text, g.integer(depth-2), arrayLength), t.element
		} else {
			field := pick(g, t.fields...)
			text, t = text+"."+field.name, field.typ
		}
	}
	return text, t
}

// value returns an expression of a type that is no array.
func (g *generator) value(t *cType) string {
	switch {
	case t.isFloat:
		return g.float(expressionDepth)
	case t.isScalar():
		return g.integer(expressionDepth)
	}
	for _, i := range g.Perm(len(g.scope)) {
		if g.scope[i].typ == t {
			return g.scope[i].name
		}
	}
	return "(" + t.name + ")" + g.initializer(t, g.leaf)
}

func (g *generator) leaf(t *cType) string {
	if t.isFloat {
		return g.float(0)
	}
	return g.integer(0)
}

// integer returns an expression of some integer type, to which a cast can be applied.
func (g *generator) integer(depth int) string {
	t := pick(g, integers...)
	if depth < 0 || g.IntN(10) == 0 {
		return fmt.Sprintf(pick(g, "%[2]s", "%[2]s", "(%s)disguise(%s)"), t.name, g.literal(t))
	}
	if depth == 0 || g.IntN(8) == 0 {
		text, found := g.lvalue(depth)
		if found.isFloat {
			return "(int)tame(" + text + ")"
		}
		return text
	}
	return g.expand(t, depth, pick(g,
		"(T)((U)I + (U)I)", "(T)((U)I - (U)I)", "(T)((U)I * (U)I)", "(T)-(U)I", "((int16_t)I * (int8_t)I - (uint16_t)I)",
		"T_div(I, I)", "T_rem(I, I)", "(T)((U)I << (I & (8 * sizeof(U) - 1)))", "((T)I >> (I & (8 * sizeof(U) - 1)))",
		"(I & I)", "(I | I)", "(I ^ I)", "~(T)I", "(T)I", "!I", "(I && I)", "(I || I)", "(I ? I : I)", "(I ?: I)",
		"(I "+g.comparison()+" I)", "((T)I "+g.comparison()+" (T)I)", "(F "+g.comparison()+" F)",
		"(int)tame(F)", "(uint64_t)__builtin_fabs(tame(F))", "bits_of(F)", g.builtin(), g.variadicCall(),
	))
}

func (g *generator) comparison() string { return pick(g, "<", "<=", ">", ">=", "==", "!=") }

func (g *generator) builtin() string {
	return pick(g,
		"__builtin_popcountll(I)", "__builtin_clz(I | 1)", "__builtin_ctzll(I | 1ull << 50)", "__builtin_ffs(I)", "__builtin_parity(I)",
		"__builtin_bswap16(I)", "__builtin_bswap64(I)", "__builtin_bitreverse32(I)", "__builtin_rotateleft32(I, I)", "__builtin_rotateright64(I, I)",
		"__builtin_abs((int16_t)I)", "__builtin_expect(I, 1)", "__builtin_isnormal(F)", "!__builtin_isinf(1 / F)", "!__builtin_signbit(F)",
		fmt.Sprintf("checked(%s, %s, (%s)I, (%s)I)", pick(g, "add", "sub", "mul"),
			pick(g, integers[:10]...).name, pick(g, integers[:7]...).name, pick(g, "int", "unsigned", "int64_t")),
	)
}

func (g *generator) variadicCall() string {
	arguments := map[rune]string{'i': "(int)I", 'l': "(int64_t)I", 'd': "F", 's': `"text"`, 'b': "(struct block){{1, 2, I}}"}
	letters, list := "", ""
	for range g.IntN(4) * g.IntN(4) {
		letter := pick(g, []rune("ildsb")...)
		letters, list = letters+string(letter), list+", "+arguments[letter]
	}
	return `gather("` + letters + `"` + list + ")"
}

func (g *generator) float(depth int) string {
	if depth < 0 || g.IntN(8) == 0 {
		return "(" + g.literal(floats[0]) + pick(g, "", "f") + ")"
	}
	if depth == 0 {
		text, t := g.lvalue(depth)
		if t.isFloat {
			return text
		}
		return "(double)(int64_t)" + text
	}
	return g.expand(pick(g, floats...), depth, pick(g,
		"(T)tame(F + F)", "(T)tame(F - F)", "(T)tame(F * F + F)", "(T)tame(F / F)", "(-F)", "(T)(uint64_t)I", "(T)(int)I", "(T)(int64_t)I",
		"(I ? F : F)", "__builtin_copysign(F, F)", "mirror((struct point){tame(F), tame(F), I}).y",
	))
}

// expand fills in a pattern: T is the type, U its unsigned form, I an integer and F a float.
func (g *generator) expand(t *cType, depth int, pattern string) string {
	var out strings.Builder
	for _, c := range pattern {
		switch c {
		case 'T':
			out.WriteString(t.name)
		case 'U':
			out.WriteString(t.unsigned)
		case 'I':
			out.WriteString(g.integer(depth - 1))
		case 'F':
			out.WriteString(g.float(depth - 1))
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}
