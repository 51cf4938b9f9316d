package analysis_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"heddle/analysis"
)

// contextFixture compiles a fixture, and returns a function that checks it with changed options.
func contextFixture(t *testing.T, name string) (*analysis.Program, func(func(*analysis.Options)) (*analysis.Report, error)) {
	t.Helper()
	f := loadFixture(t, "testdata/contexts/"+name)
	program, err := analysis.Compile(t.Context(), []analysis.Source{f.source}, f.options)
	if err != nil {
		t.Fatal(err)
	}
	return program, func(change func(*analysis.Options)) (*analysis.Report, error) {
		options := f.options
		change(&options)
		return program.Check(t.Context(), options)
	}
}

func succeeded[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startingAt(from ...string) func(*analysis.Options) {
	return func(o *analysis.Options) { o.From = from }
}

func TestAContextFindsWhatMainCannotGetTo(t *testing.T) {
	t.Parallel()
	_, check := contextFixture(t, "deep-loop.c")
	whole := succeeded(check(func(o *analysis.Options) { o.From, o.Engine, o.Timeout = nil, "auto", 300*time.Millisecond }))
	if whole.Verdict != analysis.Unknown {
		t.Errorf("from main, the verdict is %s", whole.Verdict)
	}
	var stored analysis.Report
	if err := json.Unmarshal(succeeded(json.Marshal(succeeded(check(func(o *analysis.Options) { o.All, o.Engine = false, "auto" })))), &stored); err != nil {
		t.Fatal(err)
	}
	replayed := succeeded(analysis.Replay(t.Context(), &stored, 0, analysis.Options{}))
	if finding := &stored.Findings[0]; finding.Start != analysis.StartContext || !finding.MetIn(replayed) || len(replayed.Context) != 2 {
		t.Errorf("%+v replays from %q as %+v", finding, replayed.Context, replayed.Failure)
	}
	if !strings.Contains(stored.Assumptions[0], "start at deep-loop.c:18 and deep-loop.c:18, up to the return from scan") {
		t.Errorf("the fragment is not named in %q", stored.Assumptions)
	}
}

func TestAFindingThatMainReachesStartsThere(t *testing.T) {
	t.Parallel()
	program, check := contextFixture(t, "early-free.c")
	report := succeeded(check(func(o *analysis.Options) { o.Without, o.Timeout = nil, 20*time.Minute }))
	finding := &report.Findings[0]
	trace := succeeded(program.TraceFinding(t.Context(), report.Options, finding))
	if finding.Start != analysis.StartMain || !finding.MetIn(trace) || trace.Context != nil {
		t.Fatalf("%+v replays from %q as %+v", finding, trace.Context, trace.Failure)
	}
	steered := succeeded(program.Steer(t.Context(), report.Options, trace, analysis.Steering{Thread: 0, Events: 1}))
	if steered.Context != nil {
		t.Errorf("a departure from it starts at %q", steered.Context)
	}
}

func TestAFindingThatMainCannotReachSaysSo(t *testing.T) {
	t.Parallel()
	_, check := contextFixture(t, "partition.c")
	report := succeeded(check(func(o *analysis.Options) {
		o.All, o.Bound, o.Without, o.Timeout = false, 1, []string{"definitions"}, 20*time.Minute
	}))
	if report.Findings[0].Start != analysis.StartContext || len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], "no execution from main") {
		t.Errorf("it starts from %s, with the warnings %q", report.Findings[0].Start, report.Warnings)
	}
}

// Each of these is safe with the whole analysis.
func TestEachPartOfTheAnalysisRulesOutAFalseAlarm(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ fixture, without string }{
		{"same-lock.c", "sync-invariants"}, {"partition.c", "definitions"}, {"lockstep.c", "sync-invariants"}, {"own-blocks.c", "points-to"},
	} {
		_, check := contextFixture(t, c.fixture)
		report := succeeded(check(func(o *analysis.Options) { o.All, o.Without = false, []string{"reaching", c.without} }))
		if report.Verdict != analysis.Bug {
			t.Errorf("%s without %s is %s", c.fixture, c.without, report.Verdict)
		}
	}
}

func TestThreadsThatCannotBeThereAtOnceAreNotCalledSafe(t *testing.T) {
	t.Parallel()
	_, check := contextFixture(t, "same-lock.c")
	if report := succeeded(check(startingAt("same-lock.c:12", "same-lock.c:19"))); report.Verdict != analysis.Unknown || !strings.Contains(report.Reason, "no start state") {
		t.Errorf("in one critical section, they are %s: %s", report.Verdict, report.Reason)
	}
	report := succeeded(check(startingAt("occupy", "occupy")))
	if report.Verdict != analysis.Bug || !strings.Contains(report.Warnings[0], "main starts too few threads") {
		t.Errorf("with a thread too many, they are %s: %q", report.Verdict, report.Warnings)
	}
}

func TestAPointerOfTheStartStateIsChangedByName(t *testing.T) {
	t.Parallel()
	program, check := contextFixture(t, "transfer.c")
	report := succeeded(check(func(*analysis.Options) {}))
	trace := succeeded(program.TraceFinding(t.Context(), report.Options, &report.Findings[0]))
	i := slices.IndexFunc(trace.Inputs, func(in analysis.TraceInput) bool { return in.Name == "to in thread 1" && in.Text == "account#2" })
	steer := func(text string) (*analysis.Trace, error) {
		return program.Steer(t.Context(), report.Options, trace, analysis.Steering{Thread: analysis.KeepSchedule, Inputs: map[int]string{i: text}})
	}
	if steered := succeeded(steer("account#1")); steered.Ending != analysis.TraceFinished {
		t.Errorf("a transfer to the same account is %s", steered.Ending)
	}
	if _, err := steer("7"); err == nil || !strings.Contains(err.Error(), "choose from account#1, account#2") {
		t.Errorf("a number gives %v", err)
	}
}

func TestABadContextGetsTheNearestChoices(t *testing.T) {
	t.Parallel()
	_, check := contextFixture(t, "same-lock.c")
	for want, change := range map[string]func(*analysis.Options){
		`no function "ocupy", or it is static and unused: try occupy,`:     startingAt("ocupy"),
		"same-lock.c:16 has no code: try same-lock.c:15 or same-lock.c:17": startingAt("same-lock.c:16"),
		"same-lock.c:900 has no code: try same-lock.c:33":                  startingAt("same-lock.c:900"),
		`no code comes from a file "same_lock.c": try same-lock.c`:         startingAt("same_lock.c:11"),
		`"same-lock.c:x" is not a place`:                                   startingAt("same-lock.c:x"),
		`there is no function ""`:                                          startingAt(""),
		"nothing in `second` calls `visit`":                                startingAt("second,visit"),
		"nothing in `visit` waits on a condition variable":                 startingAt("same-lock.c:11:waiting"),
		"not both":                    func(o *analysis.Options) { o.Library = []string{"visit"} },
		"the depth cannot be":         func(o *analysis.Options) { o.Depth = -1 },
		"from 1 to 4096":              func(o *analysis.Options) { o.Bound = 5000 },
		"apply only to threads that":  func(o *analysis.Options) { o.From, o.Bound = nil, 2 },
		"cannot be checked from a co": func(o *analysis.Options) { o.Checks = []string{"leak"} },
	} {
		_, err := check(change)
		if bad, ok := errors.AsType[*analysis.InputError](err); !ok || !strings.Contains(bad.Message, want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
