// Package flow works out what a program might do, without running it: where its pointers point,
// which threads run which functions, and which branches guard which accesses.
//
// MarkPrivate is sound, and verdicts rest on it. Facts only steer a search.
package flow

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"heddle/analysis/internal/ir"
)

// Point is an instruction.
type Point struct {
	Function ir.FuncID
	PC       int32
}

// Branch is one way out of an instruction: 0 for true and 1 for false, or the index of a switch's
// case, with the default last.
type Branch struct {
	Point
	Arm int32
}

// Entry is the branch that stands for entering a function.
func Entry(function ir.FuncID) Branch { return Branch{Point: Point{function, -1}} }

// Facts is the analysis of one program. It is safe for concurrent use.
type Facts struct {
	program  *ir.Program
	controls []*control          // by function; nil if it cannot run
	opens    map[Branch][]Branch // the branches and entries that each directly guards
	escorts  []Escort
	leads    sync.Map
}

// Analyze returns a program's facts. If ctx ends first, they are incomplete.
func Analyze(ctx context.Context, program *ir.Program) *Facts {
	pointers := solvePointsTo(ctx, program)
	f := &Facts{program: program, controls: make([]*control, len(program.Functions)), opens: map[Branch][]Branch{}}
	open := func(at Point, branch Branch) {
		for _, guard := range f.Guards(at) {
			f.opens[guard] = append(f.opens[guard], branch)
		}
	}
	for id := range program.Functions {
		function := &program.Functions[id]
		if !pointers.entered[id] || len(function.Code) == 0 {
			continue
		}
		f.controls[id] = newControl(ir.FuncID(id), function)
		for pc := range function.Code {
			for arm := range arms(function, &function.Code[pc]) {
				open(Point{ir.FuncID(id), int32(pc)}, Branch{Point{ir.FuncID(id), int32(pc)}, int32(arm)})
			}
		}
	}
	for _, edge := range pointers.calls {
		open(edge.from, Entry(edge.to))
	}
	f.findEscorts(ctx, pointers)
	return f
}

// Guards returns the branches that directly decide whether an instruction runs, or its function's entry.
func (f *Facts) Guards(at Point) []Branch {
	if c := f.controls[at.Function]; c != nil {
		return c.guards[c.blockOf[at.PC]]
	}
	return []Branch{Entry(at.Function)}
}

// Leads returns a branch, and all that are nested in it or in the functions that it calls or spawns.
func (f *Facts) Leads(branch Branch) []Branch {
	if known, found := f.leads.Load(branch); found {
		return known.([]Branch)
	}
	leads, listed := []Branch{branch}, map[Branch]bool{branch: true}
	for i := 0; i < len(leads); i++ {
		for _, next := range f.opens[leads[i]] {
			if !listed[next] && next.Point != branch.Point {
				listed[next], leads = true, append(leads, next)
			}
		}
	}
	f.leads.Store(branch, slices.Clip(leads))
	return leads
}

// Describe returns where a branch is, and which way it goes: "true", "false", "case N", "default" or "entry".
func (f *Facts) Describe(branch Branch) (ir.SiteID, string) {
	function := &f.program.Functions[branch.Function]
	if branch.PC < 0 {
		return function.Site, "entry"
	}
	in := &function.Code[branch.PC]
	if in.Op == ir.Branch {
		return in.Site, [...]string{"true", "false"}[branch.Arm]
	}
	if values := function.Switches[in.Imm].Values; int(branch.Arm) < len(values) {
		spare := (64 - in.Width) % 64
		return in.Site, fmt.Sprintf("case %d", int64(values[branch.Arm]<<spare)>>spare)
	}
	return in.Site, "default"
}
