package analysis

import (
	"maps"
	"regexp"
	"slices"

	"heddle/analysis/internal/ir"
	"heddle/analysis/internal/machine"
)

// The static analysis of a large program allows far more pairs than anyone would read.
const (
	mostUnmet      = 20_000
	mostConsidered = 2_000_000
)

// unmetPairs returns the pairs that the static analysis allows and no execution has met. They are
// infeasible if the search was complete, and undecided otherwise. With them come the met pairs on the
// same variables that are not listed yet, since no execution had two threads touch those.
func (r *results) unmetPairs(complete bool) (pairs []Pair) {
	program, status := r.search.Machine.Program, Undecided
	if complete {
		status = Infeasible
	}
	type lines struct{ write, read machine.Line }
	type identity struct {
		lines
		variable string
	}
	// The two analyses may name one place differently, as through two pointers. So a pair is listed only
	// if no pair was met between its lines, or each of those is plainly on another global.
	met := map[lines][]string{}
	for _, key := range r.search.MetPairs() {
		between := lines{key.Write, key.Read}
		met[between] = append(met[between], key.Variable)
	}
	globals := map[string]bool{}
	for i := range program.Globals {
		globals[program.Globals[i].Name] = true
	}
	mayBeMet := func(variable string, between lines) bool {
		for _, other := range met[between] {
			if a, b := rootName.FindString(variable), rootName.FindString(other); a == b || !globals[a] || !globals[b] || indirect.MatchString(variable+other) {
				return true
			}
		}
		return false
	}
	access := func(site ir.SiteID) Access {
		return Access{Location: r.location(site), Expression: program.Sites[site].Expression}
	}
	listed, variables, considered := map[identity]bool{}, map[string]bool{}, 0
	for potential := range r.search.Facts().PotentialPairs() {
		if considered++; considered > mostConsidered || len(pairs) == mostUnmet {
			break
		}
		write, read := r.search.Sites(potential)
		key := r.search.Key(potential.Variable, write, read)
		id := identity{lines{key.Write, key.Read}, key.Variable}
		if !listed[id] && key.Write.Line != 0 && key.Read.Line != 0 && !mayBeMet(id.variable, id.lines) {
			listed[id] = true
			pairs = append(pairs, Pair{Variable: id.variable, Write: access(write), Read: access(read), Status: status, Initial: potential.Initial != 0})
			variables[id.variable] = true
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(variables)) {
		for _, pair := range r.search.UnlistedPairs(variable) {
			pairs = append(pairs, r.pair(pair))
		}
	}
	return pairs
}

var (
	rootName = regexp.MustCompile(`^\w+`)
	indirect = regexp.MustCompile(`\*|->`)
)
