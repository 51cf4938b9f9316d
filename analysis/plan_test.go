package analysis_test

import (
	"reflect"
	"testing"

	"heddle/analysis"
)

func TestAutoReportsABugOnceAndTheSameWayEachTime(t *testing.T) {
	t.Parallel()
	body := "int seen = x; x = seen + 1;"
	text := threads("atomic_int x;", "", body, body, "assert(x != 1 || x != 2);")
	program, err := analysis.Compile(t.Context(), []analysis.Source{{Name: "same.c", Content: []byte(text)}}, analysis.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var first []analysis.Finding
	for run := range 3 {
		report, err := program.Check(t.Context(), analysis.Options{All: true, Jobs: 1, Seed: 7})
		if err != nil {
			t.Fatal(err)
		}
		if run == 0 {
			first = report.Findings
		}
		if len(report.Findings) != 1 || report.Findings[0].Engine == "" || !reflect.DeepEqual(report.Findings, first) {
			t.Fatalf("run %d found %+v, and the first %+v", run, report.Findings, first)
		}
	}
}
