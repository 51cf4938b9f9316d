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
