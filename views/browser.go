package views

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"heddle/analysis"
	"heddle/internal/query"
)

const (
	pairsPerPage   = 50
	escortsPerPage = 12 // more arcs than this tangle
	maxChips       = 10
)

// browser is the pairs section: what the query selects, in one of four views, beside the source.
type browser struct {
	place    place
	mistake  *query.Error
	selected []int   // indices of pairs
	escorts  []int   // indices of the escort pairs on the same variables
	points   []point // on the same variables
	paging   paging
	matrices []matrix // on this page of the matrix view
	source   sourcePane

	anyPasses bool
}

func newBrowser(p RunPage) browser {
	b := browser{place: p.place(), anyPasses: slices.ContainsFunc(p.Pairs, func(pair analysis.Pair) bool { return pair.Passing })}
	if parsed, err := query.Parse(b.place.query()); !errors.As(err, &b.mistake) {
		b.selected = parsed.Select(p.Pairs)
		isAbout := aboutSelection(p, b.selected, b.place.query() == "")
		for index, escort := range p.Escorts {
			if isAbout(escort.Variables) {
				b.escorts = append(b.escorts, index)
			}
		}
		b.points = slices.DeleteFunc(pointsOf(p), func(p point) bool { return !isAbout(p.variables) })
	}
	switch b.place.view() {
	case matrixView:
		b.matrices, b.paging = matricesOf(p.Pairs, b.selected, b.place)
	case branchesView:
		b.paging = b.place.paging(len(b.escorts), escortsPerPage)
	case pointsView:
		b.paging = b.place.paging(len(b.points), pointsPerPage)
	default:
		b.paging = b.place.paging(len(b.selected), pairsPerPage)
	}
	b.source = newSourcePane(p, b)
	return b
}

// rootOf is a variable without its subscripts and fields.
func rootOf(variable string) string {
	variable, _, _ = strings.Cut(variable, "->")
	if end := strings.IndexAny(variable, "[."); end > 0 {
		return variable[:end]
	}
	return variable
}

// aboutSelection tests whether any of some variables is one of the selected pairs'. It compares roots,
// since escort pairs and interleaving points know no subscript.
func aboutSelection(p RunPage, selected []int, all bool) func(variables []string) bool {
	roots := map[string]bool{}
	for _, index := range selected {
		roots[rootOf(p.Pairs[index].Variable)] = true
	}
	return func(variables []string) bool {
		return all || slices.ContainsFunc(variables, func(variable string) bool { return roots[rootOf(variable)] })
	}
}

// chip is a query that one click asks.
type chip struct {
	text, query string
	count       int
}

// variableChips are the variables with the most pairs.
func variableChips(pairs []analysis.Pair) []chip {
	counts := map[string]int{}
	for i := range pairs {
		counts[rootOf(pairs[i].Variable)]++
	}
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), strings.Compare(a, b))
	})
	var chips []chip
	for _, name := range names[:min(len(names), maxChips)] {
		chips = append(chips, chip{name, "var:" + query.Quote(name), counts[name]})
	}
	return chips
}

// statusChips split the pairs by what is known of them, unless all are known to happen.
func statusChips(pairs []analysis.Pair) []chip {
	chips := []chip{{"Feasible", "status:feasible", 0}, {"Infeasible", "status:infeasible", 0}, {"Undecided", "status:undecided", 0}}
	for i := range pairs {
		chips[1+slices.Index([]analysis.PairStatus{analysis.Infeasible, analysis.Undecided}, pairs[i].Status)].count++
	}
	if chips[0].count == len(pairs) {
		return nil
	}
	return slices.DeleteFunc(chips, func(c chip) bool { return c.count == 0 })
}

// aroundMistake cuts the query before and after the characters at fault.
func (b browser) aroundMistake() (before, fault, after string) {
	text := []rune(b.mistake.Query)
	start := min(b.mistake.Position, len(text))
	end := min(max(b.mistake.End, start), len(text))
	return string(text[:start]), cmp.Or(string(text[start:end]), " "), string(text[end:])
}

// legendEntry is a status, with what it means.
type legendEntry struct {
	label
	meaning string
}

var pairStatuses = []legendEntry{
	{label{"accent", "met", string(analysis.Explicit)}, "an execution met it"},
	{label{"success", "predicted", string(analysis.Implicit)}, "predicted, then replayed"},
	{label{"neutral", "ruled-out", string(analysis.Infeasible)}, "proved not to happen"},
	{label{"warning", "question", string(analysis.Undecided)}, "neither seen nor ruled out"},
}

var escortStatuses = []legendEntry{
	{label{"success", "check", string(analysis.EscortCovered)}, "an execution took both branches"},
	{label{"warning", "question", string(analysis.EscortOpen)}, "neither covered nor ruled out"},
	{label{"neutral", "ruled-out", string(analysis.EscortInfeasible)}, "proved not to happen"},
}

func labelIn[S ~string](legend []legendEntry, status S) label {
	for _, entry := range legend {
		if entry.text == string(status) {
			return entry.label
		}
	}
	return label{"neutral", "question", string(status)}
}

// onlyFails is false where no run passes, since it would then hold of every pair.
func (b browser) onlyFails(pair *analysis.Pair) bool {
	return b.anyPasses && pair.Failing && !pair.Passing
}

// crossing says whether the value went from one thread to another.
func crossing(pair *analysis.Pair) string {
	switch {
	case pair.Initial:
		return ""
	case pair.Remote && pair.Local:
		return "either thread"
	case pair.Remote:
		return "other thread"
	case pair.Local:
		return "same thread"
	}
	return ""
}

func armInWords(branch analysis.Branch) string {
	switch branch.Arm {
	case "entry":
		return "entry of " + branch.Function
	case "true", "false":
		return "when " + branch.Arm
	}
	return branch.Arm
}
