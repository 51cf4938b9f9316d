package store

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"heddle/analysis"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func open(t *testing.T, dir string) *Store {
	s := must(Open(t.Context(), dir))
	t.Cleanup(func() { check(s.Close()) })
	return s
}

func enqueue(t *testing.T, s *Store, submission Submission) string {
	return must(s.Enqueue(t.Context(), submission, []byte("code"), 10))
}

// fill gives every field a value of its own, so that a column that is missing or swapped shows.
func fill(v reflect.Value, next *int) {
	*next++
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() && v.Type().Field(i).Tag.Get("json") != "-" {
				fill(v.Field(i), next)
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i), next)
		}
	case reflect.String:
		v.SetString("é'; --" + strings.Repeat("x", *next))
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(*next).Convert(v.Type()))
	}
}

func TestEveryFieldOfAReportSurvivesReopening(t *testing.T) {
	ctx, dir := t.Context(), filepath.Join(t.TempDir(), "my données #1?")
	var want analysis.Report
	fill(reflect.ValueOf(&want).Elem(), new(int))
	want.Pairs[0].Witness = nil
	want.Sources[0].Content = nil

	s := open(t, dir)
	id := enqueue(t, s, Submission{Sources: want.Sources})
	check(s.AddProgress(ctx, id, analysis.Progress{NewFindings: want.Findings[1:], NewPairs: want.Pairs[1:]}))
	check(s.Finish(ctx, id, &want))
	check(s.Close())

	s = open(t, dir)
	if got := must(s.Report(ctx, must(s.Run(ctx, id)))); !reflect.DeepEqual(got, &want) {
		t.Errorf("got  %s\nwant %s", must(json.Marshal(got)), must(json.Marshal(want)))
	}
}

func TestQueueIsBoundedAndKeepsItsOrder(t *testing.T) {
	ctx, s := t.Context(), open(t, t.TempDir())
	first := enqueue(t, s, Submission{})
	second := enqueue(t, s, Submission{})
	if _, err := s.Enqueue(ctx, Submission{}, []byte("code"), 2); !errors.Is(err, ErrQueueFull) {
		t.Errorf("a third run in a queue of two: %v", err)
	}
	check(s.Start(ctx, first))
	check(s.AddProgress(ctx, first, analysis.Progress{NewPairs: make([]analysis.Pair, 3)}))
	if must(s.Queued(ctx))[0] != second {
		t.Error("a running run is still in the queue")
	}
	check(s.Requeue(ctx, first, 1))
	if next := must(s.Run(ctx, must(s.Queued(ctx))[0])); next.ID != first || next.Crashes != 1 || len(must(s.Pairs(ctx, first))) != 0 {
		t.Errorf("an interrupted run should be first again, without its pairs: %+v", next)
	}
}

func TestStalledFollowerHoldsUpNobodyAndMissesNothing(t *testing.T) {
	ctx, s := t.Context(), open(t, t.TempDir())
	id := enqueue(t, s, Submission{})
	check(s.Start(ctx, id))
	received := make(chan Event)
	go func() {
		defer close(received)
		check(s.Follow(ctx, id, 1, func(event Event) error { received <- event; return nil }))
	}()
	last := <-received
	check(s.AddProgress(ctx, id, analysis.Progress{NewFindings: make([]analysis.Finding, 250)}))
	check(s.Finish(ctx, id, &analysis.Report{}))
	if last.Seq != 2 || last.Status != Running {
		t.Errorf("the event after 1 is %+v", last)
	}
	for event := range received {
		if event.Seq != last.Seq+1 {
			t.Fatalf("event %d came after %d", event.Seq, last.Seq)
		}
		last = event
	}
	if last.Status != Done || last.Seq != 255 {
		t.Errorf("the last event is %+v", last)
	}
}

func TestDeleteLeavesNothing(t *testing.T) {
	ctx, s := t.Context(), open(t, t.TempDir())
	var report analysis.Report
	fill(reflect.ValueOf(&report).Elem(), new(int))
	id := enqueue(t, s, Submission{Sources: report.Sources})
	check(s.Finish(ctx, id, &report))
	check(s.PutTrace(ctx, id, "finding-0", []byte("trace")))
	check(s.Delete(ctx, id))
	for _, name := range strings.Fields("runs sources programs findings schedules pairs escorts traces events") {
		var rows int
		check(s.get(ctx, []any{&rows}, "SELECT count(*) FROM "+name))
		if rows != 0 {
			t.Errorf("%s keeps %d rows", name, rows)
		}
	}
}
