package ir

import (
	"errors"
	"reflect"
	"slices"
	"testing"
)

func instr(op Op, dst, a, b Operand, imm int64) Instr {
	return Instr{Op: op, Width: 32, Dst: dst, A: a, B: b, C: None, Imm: imm}
}

// sample is `main(n) { for (i = 0; i < n; ) i = table(i); return 0; }`, where table is a global that
// points to step. Nothing refers to the third function.
func sample() *Program {
	const zero, table = ^Operand(0), ^Operand(1)
	word := Scalar{Width: 32}
	return &Program{
		PointerSize: 8, Sites: []Site{{}}, Types: []Type{{}},
		Constants: []Constant{{}, {Kind: GlobalAddress}},
		Globals:   []Global{{Name: "table", Size: 8, Pointers: []Relocation{{Target: Constant{Kind: FunctionAddress, Index: 1}}}}},
		Functions: []Function{{
			Name: "main", Params: []Scalar{word}, Registers: 3,
			Calls: []CallSite{{Callee: Indirect, Args: []Argument{{Value: 1, Scalar: word}}, Results: []Result{{1, word}}}},
			Code: []Instr{
				instr(Move, 1, zero, None, 0),
				instr(Slt, 2, 1, 0, 0),
				instr(Branch, None, 2, None, PackTargets(3, 6)),
				instr(Load, 2, table, None, IsPointer),
				instr(Call, None, 2, None, 0),
				instr(Jump, None, None, None, 1),
				instr(Return, None, zero, None, 0),
			},
		}, {Name: "step"}, {Name: "unused"}},
	}
}

func TestLiveness(t *testing.T) {
	liveness := sample().Functions[0].Liveness()
	for pc, want := range [][]Operand{{0}, {0, 1}, {0, 1, 2}, {0, 1}, {0, 1, 2}, {0, 1}, {}} {
		if got := liveness.At(pc); !slices.Equal(got, want) {
			t.Errorf("at %d: got %v, want %v", pc, got, want)
		}
	}
}

func TestReachableFollowsInitialValues(t *testing.T) {
	if got := sample().Reachable(); !slices.Equal(got, []bool{true, true, false}) {
		t.Errorf("got %v", got)
	}
}

func TestEncoding(t *testing.T) {
	data, err := sample().Encode()
	if err != nil {
		t.Fatal(err)
	}
	if decoded, err := Decode(data); err != nil || !reflect.DeepEqual(decoded, sample()) {
		t.Errorf("got %v, %v", decoded, err)
	}
	if _, err := Decode(data[1:]); !errors.Is(err, ErrVersion) {
		t.Errorf("another header: %v", err)
	}
	if _, err := Decode(data[:len(data)/2]); err == nil {
		t.Error("half of the data decodes")
	}
}

func TestValidateFindsDamage(t *testing.T) {
	for name, damage := range map[string]func(*Program, *Function){
		"register":   func(_ *Program, f *Function) { f.Code[0].Dst = 3 },
		"constant":   func(_ *Program, f *Function) { f.Code[0].A = ^2 },
		"no operand": func(_ *Program, f *Function) { f.Code[1].B = None },
		"target":     func(_ *Program, f *Function) { f.Code[2].Imm = PackTargets(3, 7) },
		"site":       func(_ *Program, f *Function) { f.Code[3].Site = 1 },
		"callee":     func(_ *Program, f *Function) { f.Calls[0].Callee = 3 },
		"no end":     func(_ *Program, f *Function) { f.Code[6] = f.Code[0] },
		"relocation": func(p *Program, _ *Function) { p.Globals[0].Pointers[0].Offset = 1 },
		"type":       func(p *Program, _ *Function) { p.Types[0].Element = 1 },
	} {
		p := sample()
		if damage(p, &p.Functions[0]); p.Validate() == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestPath(t *testing.T) {
	const integer, short, pair, pairs, either, outer TypeID = 1, 2, 3, 4, 5, 6
	p := &Program{Types: []Type{
		integer: {Kind: SignedType, Size: 4},
		short:   {Kind: SignedType, Size: 2},
		pair:    {Kind: StructType, Size: 8, Fields: []Field{{Name: "first", Type: integer}, {Name: "second", Type: integer, BitOffset: 32}}},
		pairs:   {Kind: ArrayType, Element: pair},
		either:  {Kind: UnionType, Size: 4, Fields: []Field{{Name: "whole", Type: integer}, {Name: "half", Type: short}}},
		outer: {Kind: StructType, Size: 8, Fields: []Field{
			{Name: "flag", Type: integer, BitWidth: 3}, {Name: "mode", Type: integer, BitOffset: 8, BitWidth: 2},
			{Type: either, BitOffset: 32}, {Name: "rest", Type: pairs, BitOffset: 64},
		}},
	}}
	for _, c := range []struct {
		t            TypeID
		offset, size int64
		suffix       string
		leaf         TypeID
	}{
		{pair, 0, 8, "", pair},
		{pair, 0, 4, ".first", integer},
		{pair, 5, 1, ".second", integer},
		{pair, 2, 4, "", pair},
		{pairs, 0, 8, "[0]", pair},
		{pairs, 20, 4, "[2].second", integer},
		{pairs, 8, 16, "", pairs},
		{outer, 0, 2, ".flag", integer},
		{outer, 1, 1, ".mode", integer},
		{outer, 4, 2, ".half", short},
		{outer, 4, 4, ".whole", integer},
		{outer, 16, 4, ".rest[1].first", integer},
		{0, 4, 4, "", 0},
	} {
		if suffix, leaf := p.Path(c.t, c.offset, c.size); suffix != c.suffix || leaf != c.leaf {
			t.Errorf("%+v: got %q, %d", c, suffix, leaf)
		}
	}
}
