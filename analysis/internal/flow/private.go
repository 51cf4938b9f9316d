package flow

import "heddle/analysis/internal/ir"

// MarkPrivate sets Private on each local whose address stays in the registers of its own call and
// of the calls below it. For a function with no code, keeps says whether it holds on to an argument.
func MarkPrivate(program *ir.Program, keeps func(function string, arg int) bool) {
	v := newValues(program)
	derivedFrom := map[node][]node{}
	derive := func(from, to node) { derivedFrom[to] = append(derivedFrom[to], from) }
	var escaping []node
	addresses := map[*ir.Local][]node{}
	for id := range program.Functions {
		v.walk(ir.FuncID(id), func(in instruction) {
			for _, from := range in.carried() {
				derive(from, in.dst)
			}
			switch in.Op {
			case ir.Alloca:
				local := &program.Functions[id].Locals[in.Imm]
				addresses[local] = append(addresses[local], in.dst)
			case ir.Store, ir.Update, ir.CompareSwap:
				escaping = append(escaping, in.b, in.c)
			case ir.Return:
				escaping = append(escaping, in.a, in.b, in.c)
			case ir.Call:
				escaping = append(escaping, v.passArguments(in, keeps, derive)...)
			default:
			}
		}, derive)
	}
	escapes := make([]bool, v.count)
	for len(escaping) > 0 {
		last := escaping[len(escaping)-1]
		escaping = escaping[:len(escaping)-1]
		if !escapes[last] {
			escapes[last], escaping = true, append(escaping, derivedFrom[last]...)
		}
	}
	for local, nodes := range addresses {
		local.Private = true
		for _, address := range nodes {
			local.Private = local.Private && !escapes[address]
		}
	}
}

// passArguments follows a call's arguments into its callee, and returns those that escape outright.
func (v *values) passArguments(in instruction, keeps func(string, int) bool, derive func(from, to node)) (escaping []node) {
	if in.call.Callee == ir.Indirect {
		return in.args
	}
	callee := &v.program.Functions[in.call.Callee]
	for i, arg := range in.args {
		switch defined := len(callee.Code) > 0; {
		case defined && i < len(callee.Params):
			derive(arg, v.parameter(in.call.Callee, i))
		case defined && in.call.Args[i].ByValue > 0:
		case defined || keeps(callee.Name, i):
			escaping = append(escaping, arg)
		case len(in.call.Results) > 0 && in.call.Results[0].Class == ir.Pointer: // as strchr does
			derive(arg, in.dst)
		}
	}
	return escaping
}
