package export_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"testing"

	"heddle/analysis"
	"heddle/internal/export"
)

func findBug(t *testing.T, name, text string, checks ...string) (*analysis.Report, *analysis.Trace) {
	t.Helper()
	sources := []analysis.Source{{Name: name, Content: []byte(text)}}
	report, err := analysis.Check(t.Context(), sources, analysis.Options{Engine: "prune", Jobs: 1, Checks: checks})
	if err != nil {
		t.Fatal(err)
	}
	trace, err := analysis.Replay(t.Context(), report, 0, analysis.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report, trace
}

type sarifLocation struct {
	Message          struct{ Text string }
	PhysicalLocation struct {
		ArtifactLocation struct{ URI string }
		Region           struct{ StartLine int }
	}
}

type sarifResult struct {
	Message   struct{ Text string }
	Locations []sarifLocation
	CodeFlows []struct {
		ThreadFlows []struct {
			ID        string
			Locations []struct {
				ExecutionOrder int
				Importance     string
				Location       sarifLocation
			}
		}
	}
}

func sarifOf(t *testing.T, name, text string) sarifResult {
	t.Helper()
	report, trace := findBug(t, name, text)
	var written bytes.Buffer
	var log struct {
		Runs []struct{ Results []sarifResult }
	}
	if err := export.SARIF(&written, "1.0", report, []*analysis.Trace{trace}); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(written.Bytes(), &log); err != nil {
		t.Fatal(err)
	}
	return log.Runs[0].Results[0]
}

// essentials lists each flow's essential locations, having checked that it is in order.
func essentials(t *testing.T, result sarifResult) (list []string) {
	t.Helper()
	for _, flow := range result.CodeFlows[0].ThreadFlows {
		for i, step := range flow.Locations {
			if i > 0 && step.ExecutionOrder <= flow.Locations[i-1].ExecutionOrder {
				t.Errorf("flow %s is out of order at %d", flow.ID, i)
			}
			if step.Importance == "essential" {
				list = append(list, fmt.Sprintf("%s:%d %s", flow.ID, step.Location.PhysicalLocation.Region.StartLine, step.Location.Message.Text))
			}
		}
	}
	return list
}

func TestSARIFEndsEachStuckThreadWhereItWaits(t *testing.T) {
	got := essentials(t, sarifOf(t, "stuck.c", `#include <pthread.h>
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
void *take(void *unused) { pthread_mutex_lock(&lock); return 0; }
int main(void) {
  pthread_t other;
  pthread_mutex_lock(&lock);
  pthread_create(&other, 0, take, 0);
  pthread_join(other, 0);
}`))
	if want := []string{"0:8 waits for take to end", "1:3 waits for lock"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSARIFKeepsBothSidesOfARaceHoweverFarApart(t *testing.T) {
	result := sarifOf(t, "far.c", `#include <pthread.h>
#include <stdatomic.h>
int shared;
atomic_int ticks;
void *early(void *unused) {
  shared = 1;
  for (int i = 0; i < 1500; i++) atomic_fetch_add_explicit(&ticks, 1, memory_order_relaxed);
  return 0;
}
int main(void) {
  pthread_t other;
  pthread_create(&other, 0, early, 0);
  if (atomic_load_explicit(&ticks, memory_order_relaxed) == 1500) shared = 2;
}`)
	if got := essentials(t, result); len(got) != 2 || !strings.HasPrefix(got[0], "0:13 ") || got[1] != "1:6 shared = 1" {
		t.Errorf("got %q, want the writes at lines 13 and 6", got)
	}
	if steps := len(result.CodeFlows[0].ThreadFlows[1].Locations); steps > 1001 {
		t.Errorf("a flow has %d steps", steps)
	}
}

func TestSARIFKeepsSourceTextFromBeingMarkup(t *testing.T) {
	result := sarifOf(t, "my dir/a#1.c", `#include <assert.h>
int same(int n) { return n; }
int (*table[])(int) = {same};
int main(void) { assert(table[0]((int){0})); }`)
	if want := "assertion failed: table[0] ((int){{0}})"; !strings.HasPrefix(result.Message.Text, want) {
		t.Errorf("message %q, want %q", result.Message.Text, want)
	}
	if got := result.Locations[0].PhysicalLocation.ArtifactLocation.URI; got != "my%20dir/a%231.c" {
		t.Errorf("uri %q", got)
	}
}

func TestGraphMLIsAChainOfThreadsInputsAndLines(t *testing.T) {
	const program = `#include <pthread.h>
void reach_error(void);
int __VERIFIER_nondet_int(void);
unsigned __VERIFIER_nondet_uint(void);
int a, b;
void *set(void *unused) {
  a = __VERIFIER_nondet_int();
  b = a + a;
  return 0;
}
int main(void) {
  pthread_t other;
  unsigned big = __VERIFIER_nondet_uint();
  pthread_create(&other, 0, set, 0);
  pthread_join(other, 0);
  if (a == -3 && big == 4000000000u)
    reach_error();
}`
	report, trace := findBug(t, "a&b.c", program, "assert")
	var written bytes.Buffer
	if err := export.GraphML(&written, "1.0", report, &report.Findings[0], trace); err != nil {
		t.Fatal(err)
	}
	type element struct {
		ID     string `xml:"id,attr"`
		Source string `xml:"source,attr"`
		Target string `xml:"target,attr"`
		Data   []struct {
			Key   string `xml:"key,attr"`
			Value string `xml:",chardata"`
		} `xml:"data"`
	}
	var witness struct {
		Keys  []element `xml:"key"`
		Graph struct {
			element
			Nodes []element `xml:"node"`
			Edges []element `xml:"edge"`
		} `xml:"graph"`
	}
	if err := xml.Unmarshal(written.Bytes(), &witness); err != nil {
		t.Fatal(err)
	}
	describe := func(e element) string {
		var words []string
		for _, datum := range e.Data {
			words = append(words, datum.Key+"="+datum.Value)
			if !slices.ContainsFunc(witness.Keys, func(key element) bool { return key.ID == datum.Key }) {
				t.Errorf("the key %s is not declared", datum.Key)
			}
		}
		return strings.Join(words, " ")
	}
	nodes := witness.Graph.Nodes
	got := []string{describe(nodes[0])}
	for i, edge := range witness.Graph.Edges {
		if got = append(got, describe(edge)); edge.Source != nodes[i].ID || edge.Target != nodes[i+1].ID {
			t.Errorf("edge %d goes from %s to %s", i, edge.Source, edge.Target)
		}
	}
	want := `entry=true
threadId=0 enterFunction=main createThread=0
threadId=0 startline=13 assumption=\result == 4000000000U assumption.resultfunction=__VERIFIER_nondet_uint
threadId=0 startline=14 createThread=1
threadId=1 enterFunction=set
threadId=1 startline=7 assumption=\result == -3 assumption.resultfunction=__VERIFIER_nondet_int
threadId=1 startline=8
threadId=1 startline=9
threadId=0 startline=15
threadId=0 startline=16
threadId=0 startline=17
violation=true`
	if got := strings.Join(append(got, describe(nodes[len(nodes)-1])), "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	facts := fmt.Sprintf("programfile=a&b.c programhash=%x architecture=64bit", sha256.Sum256([]byte(program)))
	if got := describe(witness.Graph.element); !strings.Contains(got, facts) {
		t.Errorf("got %s, want %s", got, facts)
	}
}
