package analysis_test

import (
	"fmt"
	"strings"
	"testing"

	"heddle/analysis"
)

// A log that is written and never read again takes 2^16 values, none of which matters.
const staleLog = `#include <assert.h>
#include <pthread.h>
pthread_mutex_t m;
int turn, history[16];
void *note(void *arg) {
  for (int i = 0; i < 16; i++) { pthread_mutex_lock(&m); history[i] = turn; pthread_mutex_unlock(&m); }
  return 0;
}
int main(void) {
  pthread_t t;
  pthread_create(&t, 0, note, 0);
  for (int i = 0; i < 16; i++) { pthread_mutex_lock(&m); turn = !turn; pthread_mutex_unlock(&m); }
  %s
}
`

func TestStatesMergeUnlessTheirDifferenceIsRead(t *testing.T) {
	t.Parallel()
	for ending, want := range map[string]string{
		"pthread_join(t, 0); assert(history[0] < 2);":                                                         "safe",
		"pthread_join(t, 0); int n = 0; for (int i = 4; i < 9; i++) n = 2 * n + history[i]; assert(n != 22);": "bug",
		"turn = 0;": "no one lock protects",
		"for (;;) { pthread_mutex_lock(&m); turn = !turn; pthread_mutex_unlock(&m); }": "the states engine gave up",
	} {
		source := analysis.Source{Name: "log.c", Content: fmt.Appendf(nil, staleLog, ending)}
		report, err := analysis.Check(t.Context(), []analysis.Source{source}, analysis.Options{Engine: "states", Checks: []string{"assert", "deadlock"}})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(report.Verdict, " ", report.Reason); !strings.Contains(got, want) || report.Stats.PartialExecutions > 5000 {
			t.Errorf("%s: got %s after %+v, want %s", ending, got, report.Stats, want)
		}
	}
}
