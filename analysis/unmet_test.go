package analysis_test

import (
	"fmt"
	"slices"
	"testing"

	"heddle/analysis"
)

func TestEveryPotentialPairIsSettledOrUndecided(t *testing.T) {
	t.Parallel()
	source := analysis.Source{Name: "hidden.c", Content: []byte(`#include <pthread.h>
pthread_mutex_t m;
int x, y;
void *write_twice(void *arg) {
  pthread_mutex_lock(&m);
  x = 1;
  x = 2; if (arg) y = 1;
  pthread_mutex_unlock(&m);
  return 0;
}
int main(void) {
  pthread_t t;
  pthread_create(&t, 0, write_twice, 0);
  pthread_mutex_lock(&m);
  int seen = x;
  pthread_mutex_unlock(&m);
  return seen + y;
}
`)}
	for engine, unmet := range map[string]analysis.PairStatus{"auto": analysis.Infeasible, "unfold": analysis.Infeasible, "defuse": analysis.Undecided} {
		report, err := analysis.Pairs(t.Context(), []analysis.Source{source}, analysis.Options{Engine: engine, Jobs: 1})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, p := range report.Pairs {
			if p.Witness != nil {
				p.Status = "met"
			}
			got = append(got, fmt.Sprintf("%s %d>%d %s", p.Variable, p.Write.Line, p.Read.Line, p.Status))
		}
		if want := []string{"x 3>15 met", "x 6>15 " + string(unmet), "x 7>15 met", "y 3>17 met", "y 7>17 " + string(unmet)}; !slices.Equal(got, want) || report.PairsComplete != (unmet == analysis.Infeasible) {
			t.Errorf("%s: got %q, complete %t; want %q", engine, got, report.PairsComplete, want)
		}
	}
}

// Twelve threads have far too many schedules to search, and only seven pairs.
func TestPairsAreCompleteOnceAllThatCanOccurAreMet(t *testing.T) {
	t.Parallel()
	const program = `#include <pthread.h>
int x; %s
void *bump(void *arg) {
  x++;
  x = 1;
  x++; %s
  return 0;
}
int main(void) {
  pthread_t t;
  for (int i = 0; i < 12; i++) pthread_create(&t, 0, bump, 0);
}
`
	for _, c := range []struct {
		declaration, statement string
		complete               bool
	}{
		{"", "", true},
		{"int y;", "if (arg) y = y + 1;", false},                      // a pair that is not met
		{"int *volatile p = &x;", "(void)!p;", false},                 // another way to x
		{"void unknown(void);", "if (arg) unknown();", false},         // code that may do anything
		{"__attribute__((destructor)) void last(void) {}", "", false}, // code of any thread
	} {
		source := analysis.Source{Name: "many.c", Content: fmt.Appendf(nil, program, c.declaration, c.statement)}
		options := analysis.Options{Engine: "defuse", Jobs: 1, Checks: []string{"assert"}, OnlyPairs: true}
		if c.complete {
			options.Engine, options.Checks = "auto", nil
		}
		report, err := analysis.Pairs(t.Context(), []analysis.Source{source}, options)
		if err != nil {
			t.Fatal(err)
		}
		var met []string
		for _, p := range report.Pairs {
			if p.Witness != nil && p.Variable == "x" {
				met = append(met, fmt.Sprintf("%d>%d", p.Write.Line, p.Read.Line))
			}
		}
		want := []string{"2>4", "4>4", "4>6", "5>4", "5>6", "6>4", "6>6"}
		if !slices.Equal(met, want) || report.PairsComplete != c.complete || report.Exhaustive || report.Stopped != analysis.StoppedFinished {
			t.Errorf("%+v: met %q, complete %t, exhaustive %t, stopped %s", c, met, report.PairsComplete, report.Exhaustive, report.Stopped)
		}
	}
}
