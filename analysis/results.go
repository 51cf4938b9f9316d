package analysis

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"heddle/analysis/internal/engine"
	"heddle/analysis/internal/flow"
	"heddle/analysis/internal/ir"
)

// results puts what a search has found into the words of the public API.
type results struct {
	search  *engine.Search
	options Options
	began   time.Time

	findingsSent, pairsSent int
}

const progressInterval = 100 * time.Millisecond

// watch reports progress until the function that it returns is called, and once more then.
func (r *results) watch() (stop func()) {
	if r.options.Progress == nil {
		return func() {}
	}
	done := make(chan struct{})
	var watcher sync.WaitGroup
	var fault any
	watcher.Go(func() {
		defer func() { // a panic moves to the search's caller, which can recover from it
			if cause := recover(); cause != nil {
				fault = fmt.Sprintf("%v\n%s", cause, debug.Stack())
				r.search.Close()
			}
		}()
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				r.options.Progress(r.progress())
			case <-done:
				r.options.Progress(r.progress())
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		if watcher.Wait(); fault != nil {
			panic(fault)
		}
	})
}

func (r *results) progress() Progress {
	progress := Progress{Phase: cmp.Or(r.search.Phase(), "searching"), Stats: r.stats()}
	findings := r.search.Findings()
	for _, finding := range findings[r.findingsSent:] {
		progress.NewFindings = append(progress.NewFindings, r.finding(finding))
	}
	r.findingsSent = len(findings)
	if !r.search.Pairs {
		return progress
	}
	pairs := r.search.FoundPairs(r.pairsSent)
	for _, pair := range pairs {
		progress.NewPairs = append(progress.NewPairs, r.pair(pair))
	}
	r.pairsSent += len(pairs)
	progress.Pairs = r.pairsSent
	covered := r.search.Covered()
	for _, escort := range r.search.Facts().Escorts() {
		progress.Escorts++
		if _, met := covered[[2]flow.Branch{escort.Write, escort.Read}]; met {
			progress.EscortsCovered++
		}
	}
	return progress
}

func (r *results) stats() Stats {
	stats := &r.search.Stats
	return Stats{
		Executions:        stats.Executions.Load(),
		PartialExecutions: stats.Partial.Load(),
		GuidedExecutions:  stats.Guided.Load(),
		Instructions:      stats.Instructions.Load(),
		SolverQueries:     stats.Queries.Load(),
		Seconds:           time.Since(r.began).Round(time.Millisecond).Seconds(),
	}
}

func (r *results) location(id ir.SiteID) Location {
	site := &r.search.Machine.Program.Sites[id]
	return Location{File: site.File, Line: site.Line, Column: site.Column, Function: site.Function}
}

func (r *results) finding(f engine.Finding) Finding {
	finding := Finding{
		Kind: f.Check.String(), Message: f.Message, At: r.location(f.Site), Thread: f.Thread,
		Start: StartMain, Engine: f.Engine, Witness: f.Witness,
	}
	if r.search.Machine.Program.Fragment {
		finding.Start = StartContext
	}
	for _, note := range f.Notes {
		finding.Notes = append(finding.Notes, Note{Message: note.Message, At: r.location(note.Site)})
	}
	return finding
}

func (r *results) pair(p engine.Pair) Pair {
	program := r.search.Machine.Program
	access := func(end engine.End) Access {
		return Access{
			Location: r.location(end.Site), Expression: program.Sites[end.Site].Expression,
			Thread: end.Thread, Routine: program.Functions[end.Routine].Name,
		}
	}
	pair := Pair{
		Variable: p.Variable, Write: access(p.Write), Read: access(p.Read), Status: Explicit, Initial: p.Initial,
		Local: p.Seen&engine.SeenLocal != 0, Remote: p.Seen&engine.SeenRemote != 0,
		Failing: p.Seen&engine.SeenFailing != 0, Passing: p.Seen&engine.SeenPassing != 0,
		Intervening: p.Seen&engine.SeenIntervening != 0, Witness: &p.Witness, Event: p.Event,
	}
	if p.Implicit {
		pair.Status = Implicit
	}
	return pair
}

// addPairs fills in a report's pairs, in the order of the source, with its escorts and witnesses.
func (r *results) addPairs(report *Report) {
	for _, pair := range r.search.FoundPairs(0) {
		report.Pairs = append(report.Pairs, r.pair(pair))
	}
	report.Pairs = append(report.Pairs, r.unmetPairs(report.PairsComplete)...)
	slices.SortStableFunc(report.Pairs, comparePairs)
	facts, covered := r.search.Facts(), r.search.Covered()
	branch := func(b flow.Branch) Branch {
		site, arm := facts.Describe(b)
		return Branch{Location: r.location(site), Arm: arm}
	}
	for _, e := range facts.Escorts() {
		escort := Escort{Write: branch(e.Write), Read: branch(e.Read), Variables: e.Variables, Status: EscortOpen}
		if index, met := covered[[2]flow.Branch{e.Write, e.Read}]; met {
			escort.Status, escort.Witness = EscortCovered, &index
		} else if report.Exhaustive {
			escort.Status = EscortInfeasible
		}
		report.Escorts = append(report.Escorts, escort)
	}
	report.Witnesses = r.search.Witnesses()
}

func comparePairs(a, b Pair) int {
	return cmp.Or(
		compareVariables(a.Variable, b.Variable),
		compareLines(lineOf(a.Write.Location), lineOf(b.Write.Location)),
		compareLines(lineOf(a.Read.Location), lineOf(b.Read.Location)),
	)
}

// compareVariables puts slots[2] before slots[10].
func compareVariables(a, b string) int {
	common := 0
	for common < len(a) && common < len(b) && a[common] == b[common] {
		common++
	}
	digits := func(text string) (count int) {
		for common+count < len(text) && '0' <= text[common+count] && text[common+count] <= '9' {
			count++
		}
		return count
	}
	return cmp.Or(cmp.Compare(digits(a), digits(b)), cmp.Compare(a, b))
}
