package text_test

import (
	"encoding/json"
	"errors"
	"io"
	"testing"

	"heddle/analysis"
	"heddle/internal/cli/text"
	"heddle/internal/export"
)

// eventful has inputs of each kind, and bugs that a schedule or an input brings about.
const eventful = `#include <assert.h>
#include <heddle.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
int ready, *cells;
void *await(void *arg) {
    pthread_mutex_lock(&lock);
    if (!ready)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    cells[arg != 0] = 1;
    return arg;
}
int main(void) {
    pthread_t first, second;
    int index = heddle_range("index", 0, 2);
    cells = malloc(2 * sizeof *cells);
    pthread_create(&first, 0, await, 0);
    pthread_create(&second, 0, await, cells);
    ready = 1;
    pthread_cond_signal(&changed);
    pthread_join(first, 0);
    printf("%d\n", cells[index]);
    assert(heddle_int("guess") != 7);
    free(cells);
}
`

// FuzzWitness does what "heddle replay" does with a finding that anyone may have edited. The turns
// go on from its schedule, since few changes to JSON leave it well formed.
func FuzzWitness(f *testing.F) {
	program, err := analysis.Compile(f.Context(), []analysis.Source{{Name: "a.c", Content: []byte(eventful)}}, analysis.Options{})
	if err != nil {
		f.Fatal(err)
	}
	report, err := program.Check(f.Context(), analysis.Options{Engine: "prune", All: true, Jobs: 1})
	if err != nil || len(report.Findings) < 4 {
		f.Fatalf("got %+v, %v", report, err)
	}
	for _, finding := range report.Findings {
		seed, _ := json.Marshal(finding)
		f.Add(seed, []byte{})
	}
	f.Add([]byte(`{}`), []byte{0, 4, 1, 2, 2, 2, 0, 3})
	f.Add([]byte(`{"thread":-1,"at":{"file":"a.c","line":-1,"column":999},"notes":[{"at":{"file":"a.c","line":99}}]}`), []byte{0, 255, 255, 1})
	f.Add([]byte(`{"kind":"assert","at":{"file":"a.c","line":27,"column":-5},"explanation":{"failing_events":[-1,999],"passing":{"schedule":[[9,1]]}},
		"witness":{"preemptions":-1,"inputs":[{"kind":"input","ordinal":1,"value":"7","width":200},{"kind":"choice","value":"9"}]}}`), []byte{})

	f.Fuzz(func(t *testing.T, stored, turns []byte) {
		var finding analysis.Finding
		if json.Unmarshal(stored, &finding) != nil {
			return
		}
		for ; len(turns) > 1; turns = turns[2:] {
			finding.Witness.Schedule = append(finding.Witness.Schedule, analysis.Turn{int(int8(turns[0])), int(int8(turns[1]))})
		}
		if _, err := program.TracePassing(t.Context(), report.Options, &finding); err != nil && !errors.As(err, new(*analysis.InputError)) {
			t.Fatal(err)
		}
		trace, err := program.TraceFinding(t.Context(), report.Options, &finding)
		if errors.As(err, new(*analysis.InputError)) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		printer := text.NewPrinter(io.Discard, report, text.Options{Width: text.DefaultWidth, AllSteps: true})
		if !finding.MetIn(trace) {
			printer.NotReplayed(&finding, trace)
			return
		}
		printer.Finding(&finding, trace)
		finding.Start = analysis.StartMain // GraphML refuses any other
		if err := export.GraphML(io.Discard, "test", report, &finding, trace); err != nil {
			t.Fatal(err)
		}
	})
}
