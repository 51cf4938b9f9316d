package fragment

import (
	"math/rand/v2"
	"testing"

	"heddle/analysis/internal/ir"
	"heddle/analysis/internal/machine"
)

// Every value of a byte is tried, so an end that is off by one shows.
func TestARangeHoldsEveryValueThatTheFactsAllow(t *testing.T) {
	const width = 8
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		w, address := &walker{values: values{}}, variableAt{Kind: ir.GlobalAddress}
		low := random.Int64N(256) - 128
		held := interval{low, low + random.Int64N(128-low)}
		w.variables = map[variableAt]*variable{address: {interval: held, width: width}}
		x := &value{op: ir.Undef, width: width, unknown: &unknown{loadedAt: address}}
		number := func() *value {
			return w.number(uint64([]int64{held.low, held.high, random.Int64N(5), random.Int64N(256)}[random.IntN(4)]) & 0xff)
		}
		operate := func(v *value) *value {
			return w.binary([]ir.Op{ir.Add, ir.Sub, ir.And, ir.URem, ir.SRem}[random.IntN(5)], width, v, number())
		}
		inner := []*value{x, operate(x), w.resize(w.binary(ir.Add, 32, w.extend(x, width, 32), number()), width), w.resize(operate(w.resize(w.resize(x, 16), width)), width)}[random.IntN(4)]
		var facts []*value
		for range random.IntN(3) {
			pair := []*value{[]*value{x, inner}[random.IntN(2)], number()}
			first := random.IntN(2)
			fact := w.binary(ir.Eq+ir.Op(random.IntN(6)), width, pair[first], pair[1-first])
			facts = append(facts, []*value{fact, w.not(fact)}[random.IntN(2)])
		}
		stored := []*value{inner, operate(inner)}[random.IntN(2)]
		r := w.rangeOf(stored, width, facts)
		for n := held.low; n <= held.high; n++ {
			by, allowed := map[*value]*value{x: w.number(uint64(n) & 0xff)}, true
			for _, fact := range facts {
				allowed = allowed && w.substitute(fact, by).is(1)
			}
			bits, _ := w.substitute(stored, by).number()
			if got := machine.SignExtend(bits, width); allowed && (got < r.low || got > r.high) {
				t.Fatalf("%d of %v gives %d, outside %v", n, held, got, r)
			}
		}
	}
}
