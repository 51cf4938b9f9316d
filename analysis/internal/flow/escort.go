package flow

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"heddle/analysis/internal/ir"
)

// Escort is an escort branch pair: a write that one branch guards may reach a read that the other does.
type Escort struct {
	Write, Read Branch
	Variables   []string
}

// Escorts returns the escort pairs on memory that two threads can touch, in the program's order.
func (f *Facts) Escorts() []Escort { return f.escorts }

// Bounds on what is listed, for programs whose pointers the analysis cannot tell apart.
const (
	mostEscorts   = 100_000
	mostVariables = 8
)

// threads says who may run a function.
type threads struct {
	routine ir.FuncID // the one thread's routine, unless several
	several bool
	called  bool // it is not only a routine, so it may run more than once in one thread
}

func (t threads) rivals(other threads) bool {
	return t.several || other.several || t.routine != other.routine
}

func (f *Facts) findThreads(calls []call) map[ir.FuncID]threads {
	runners := map[ir.FuncID]threads{}
	for _, root := range roots(f.program) {
		runners[root] = threads{routine: -1}
	}
	spawnedAt, repeats := map[ir.FuncID]Point{}, map[Point]bool{}
	for _, edge := range calls {
		if edge.spawns {
			first, spawned := spawnedAt[edge.to]
			repeats[edge.from] = repeats[edge.from] || (spawned && first != edge.from) || f.controls[edge.from.Function].reaches(edge.from.PC, edge.from.PC)
			spawnedAt[edge.to] = edge.from
		}
	}
	for changed := true; changed; {
		changed = false
		for _, edge := range calls {
			arriving, runs := runners[edge.from.Function]
			if !runs {
				continue
			}
			if edge.spawns {
				arriving = threads{routine: edge.to, several: arriving.several || arriving.called || repeats[edge.from]}
			} else {
				arriving.called = true
			}
			before, known := runners[edge.to]
			if known {
				arriving = threads{before.routine, before.rivals(arriving), before.called || arriving.called}
			}
			runners[edge.to], changed = arriving, changed || !known || arriving != before
		}
	}
	return runners
}

// guarded is the accesses to one part of an object that one branch guards.
type guarded struct {
	guard        Branch
	offset, size int32
	first, last  int32 // their PCs
}

func (a *guarded) overlaps(b *guarded) bool {
	endsBefore := func(a, b *guarded) bool { return a.size != 0 && a.offset+a.size <= b.offset }
	return a.offset == anyOffset || b.offset == anyOffset || (!endsBefore(a, b) && !endsBefore(b, a))
}

// usage is all accesses to one object.
type usage struct {
	object        *object
	writes, reads []*guarded
	toucher       threads
	shared        bool
}

func (f *Facts) findUsage(pointers *pointsTo, runners map[ir.FuncID]threads) (all []*usage) {
	type groupKey struct {
		target
		guard  Branch
		size   int32
		writes bool
	}
	byObject, groups := map[*object]*usage{}, map[groupKey]*guarded{}
	note := func(list *[]*guarded, key groupKey, pc int32) {
		if groups[key] == nil {
			groups[key] = &guarded{guard: key.guard, offset: key.offset, size: key.size, first: pc}
			*list = append(*list, groups[key])
		}
		groups[key].last = pc
	}
	for _, use := range pointers.uses {
		if f.program.Functions[use.at.Function].Library {
			continue
		}
		for _, t := range pointers.targets[use.pointer] {
			if t.object.private {
				continue
			}
			runner := runners[use.at.Function]
			if byObject[t.object] == nil {
				byObject[t.object] = &usage{object: t.object, toucher: runner}
				all = append(all, byObject[t.object])
			}
			u := byObject[t.object]
			u.shared = u.shared || runner.rivals(u.toucher)
			for _, guard := range f.Guards(use.at) {
				if use.writes {
					note(&u.writes, groupKey{t, guard, use.size, true}, use.at.PC)
				}
				if use.reads {
					note(&u.reads, groupKey{t, guard, use.size, false}, use.at.PC)
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(u *usage) bool { return !u.shared })
}

func (f *Facts) findEscorts(ctx context.Context, pointers *pointsTo) {
	runners := f.findThreads(pointers.calls)
	variables := map[[2]Branch][]string{}
	for _, u := range f.findUsage(pointers, runners) {
		for _, read := range u.reads {
			name, function := f.name(u.object, read), read.guard.Function
			once := !runners[function].several && !runners[function].called
			for _, write := range u.writes {
				if !write.overlaps(read) || (once && write.guard.Function == function && !f.controls[function].reaches(write.first, read.last)) {
					continue
				}
				pair := [2]Branch{write.guard, read.guard}
				if names := variables[pair]; len(names) < mostVariables && !slices.Contains(names, name) {
					variables[pair] = append(names, name)
				}
			}
			if len(variables) >= mostEscorts || ctx.Err() != nil {
				break
			}
		}
	}
	compare := func(a, b Branch) int {
		return cmp.Or(cmp.Compare(a.Function, b.Function), cmp.Compare(a.PC, b.PC), cmp.Compare(a.Arm, b.Arm))
	}
	for _, pair := range slices.SortedFunc(maps.Keys(variables), func(a, b [2]Branch) int {
		return cmp.Or(compare(a[0], b[0]), compare(a[1], b[1]))
	}) {
		f.escorts = append(f.escorts, Escort{pair[0], pair[1], variables[pair]})
	}
}

func (f *Facts) name(o *object, read *guarded) string {
	var path string
	if read.offset != anyOffset && read.size != 0 {
		path, _ = f.program.Path(o.typ, int64(read.offset), int64(read.size))
	}
	if !o.heap && o.name != "" {
		return o.name + path
	}
	if field, isField := strings.CutPrefix(path, "."); isField && o.name != "" {
		return o.name + "->" + field
	}
	function := &f.program.Functions[read.guard.Function]
	return cmp.Or(f.program.Sites[function.Code[read.first].Site].Expression, "*"+o.name)
}
