package analysis_test

import (
	"fmt"
	"slices"
	"testing"

	"heddle/analysis"
)

func newSplits(t *testing.T) func(analysis.Options) *analysis.Split {
	program, err := analysis.Compile(t.Context(), []analysis.Source{{Name: "a.c", Content: []byte("int main(void) {}")}}, analysis.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return program.Split
}

func race(line, other int) analysis.Finding {
	return analysis.Finding{Kind: "race", Start: "main", At: analysis.Location{Line: line}, Notes: []analysis.Note{{At: analysis.Location{Line: other}}}}
}

func TestASplitsVerdict(t *testing.T) {
	split := newSplits(t)
	proof := &analysis.Report{Verdict: analysis.Safe, Stopped: analysis.StoppedFinished, Exhaustive: true, Covered: true}
	stopped := func(stop analysis.Stop, findings ...analysis.Finding) *analysis.Report {
		return &analysis.Report{Stopped: stop, Findings: findings}
	}
	first, all := analysis.Options{NoPairs: true}, analysis.Options{NoPairs: true, All: true}
	for _, c := range []struct {
		name                  string
		options               analysis.Options
		prune, random, others *analysis.Report
		want                  string
	}{
		{"a proof", first, proof, stopped("bound"), nil, "safe finished 0 exhaustive"},
		{"hunters that finish prove nothing", first, stopped("finished"), stopped("finished"), stopped("finished"), "unknown finished 0"},
		{"a budget", first, stopped("timeout"), stopped("finished"), stopped("finished"), "unknown timeout 0"},
		{"what no budget cures", first, stopped("timeout"), stopped("unsupported"), stopped("memory"), "unknown unsupported 0"},
		{"all but the unsupported", first, &analysis.Report{Stopped: "unsupported", Covered: true}, nil, nil, "unknown unsupported 0"},
		{"a silent task", first, nil, stopped("finished"), stopped("finished"), "unknown cancelled 0 needed"},
		{"a bug beats a proof", all, proof, stopped("timeout", race(1, 2)), nil, "bug finished 1"},
		{"one bug is enough", first, stopped("bug", race(1, 2)), stopped("bug", race(3, 4)), nil, "bug bug 1"},
		{"all bugs, each once", all, stopped("timeout", race(1, 2), race(1, 3)), stopped("timeout", race(2, 1)), stopped("finished"), "bug timeout 2"},
		{"a bug does not end --all", all, nil, stopped("finished", race(1, 2)), nil, "bug cancelled 1 needed"},
	} {
		s := split(c.options)
		reports := map[string]*analysis.Report{"prune": c.prune, "random": c.random}
		for _, engine := range s.Engines() {
			report, named := reports[engine]
			if !named {
				report = c.others
			}
			if report != nil {
				s.Finish(engine, report)
			}
		}
		report := s.Report()
		got := fmt.Sprint(report.Verdict, " ", report.Stopped, " ", len(report.Findings))
		if report.Exhaustive {
			got += " exhaustive"
		}
		if slices.ContainsFunc(s.Engines(), s.Needs) {
			got += " needed"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestASplitKeepsSTEMsPairsAndATasksFirstReport(t *testing.T) {
	s := newSplits(t)(analysis.Options{})
	if got, want := len(s.Engines()), len(analysis.Engines)-1; got != want {
		t.Errorf("%d tasks, want %d", got, want)
	}
	witness := func(preemptions int) []analysis.Witness { return []analysis.Witness{{Preemptions: preemptions}} }
	s.Finish("prune", &analysis.Report{Verdict: analysis.Safe, Exhaustive: true, Covered: true, PairsComplete: true, Witnesses: witness(1), Pairs: []analysis.Pair{
		{Variable: "x", Status: analysis.Explicit, Witness: new(0), Passing: true},
		{Variable: "a", Status: analysis.Explicit, Witness: new(0)},
	}})
	if !s.Needs("defuse") || s.Needs("random") {
		t.Error("after a proof, only STEM should go on")
	}
	s.Finish("defuse", &analysis.Report{Witnesses: witness(2), Pairs: []analysis.Pair{{Variable: "x", Status: analysis.Implicit, Witness: new(0)}}})
	s.Finish("prune", &analysis.Report{Stopped: analysis.StoppedCancelled})
	report := s.Report()
	var got []string
	for _, pair := range report.Pairs {
		got = append(got, fmt.Sprintf("%s %s %t %d", pair.Variable, pair.Status, pair.Passing, report.Witnesses[*pair.Witness].Preemptions))
	}
	if want := []string{"a explicit false 1", "x implicit true 2"}; !slices.Equal(got, want) || !report.PairsComplete || report.Verdict != analysis.Safe {
		t.Errorf("got %q, %s, complete %t; want %q", got, report.Verdict, report.PairsComplete, want)
	}
}

func TestAPairThatOneTaskMetIsNotUndecidedUnderAnotherName(t *testing.T) {
	s := newSplits(t)(analysis.Options{})
	readAt := func(line int) analysis.Access { return analysis.Access{Location: analysis.Location{Line: line}} }
	s.Finish("prune", &analysis.Report{Pairs: []analysis.Pair{
		{Variable: "*p", Read: readAt(1), Status: analysis.Undecided},
		{Variable: "y", Read: readAt(2), Status: analysis.Undecided},
	}})
	s.Finish("random", &analysis.Report{Witnesses: make([]analysis.Witness, 1), Pairs: []analysis.Pair{
		{Variable: "x", Read: readAt(1), Status: analysis.Explicit, Witness: new(0)},
	}})
	var got []string
	for _, pair := range s.Report().Pairs {
		got = append(got, pair.Variable+" "+string(pair.Status))
	}
	if want := []string{"x explicit", "y undecided"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
