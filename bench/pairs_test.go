package bench

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"heddle/analysis"
	"heddle/internal/store"
	"heddle/web"
)

// BenchmarkPairs times whole requests, on loopback, about a stored run with 100,000 pairs.
func BenchmarkPairs(b *testing.B) {
	dir := b.TempDir()
	id := storeManyPairs(b, dir)
	api := "/api/v1/runs/" + id

	b.Run("first query after a start", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			server, stop := serve(b, dir)
			b.StartTimer()
			get(b, server+api+"/pairs?q=table7")
			b.StopTimer()
			stop()
			b.StartTimer()
		}
	})

	server, stop := serve(b, dir)
	defer stop()
	for _, request := range [][2]string{
		{"all", api + "/pairs"},
		{"variable", api + "/pairs?q=table7"},
		{"compound", api + "/pairs?q=" + url.QueryEscape("(var:table* or func:f1?) and remote and not read:10-200")},
		{"invariant", api + "/pairs?q=breaks:local-remote"},
		{"completion", api + "/completions?q=tab"},
		{"page", "/r/" + id + "?q=remote"},
	} {
		b.Run(request[0], func(b *testing.B) {
			get(b, server+request[1])
			before := processorTime()
			for b.Loop() {
				get(b, server+request[1])
			}
			b.ReportMetric((processorTime()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}

// processorTime says the same on a busy machine as on an idle one.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func storeManyPairs(b *testing.B, dir string) (id string) {
	const pairs, lines = 100_000, 500
	access := func(line int) analysis.Access {
		at := analysis.Location{File: "big.c", Line: line + 1, Function: fmt.Sprint("f", line/10)}
		return analysis.Access{Location: at, Expression: "table[i]", Routine: "worker"}
	}
	report := &analysis.Report{Verdict: analysis.Safe}
	for i := range pairs {
		report.Pairs = append(report.Pairs, analysis.Pair{
			Variable: fmt.Sprintf("table%d[%d]", i/1000, i/20%50), Status: analysis.Explicit, Witness: new(0),
			Write: access(i % lines), Read: access(i / 4 % lines), Remote: i%3 > 0, Local: i%3 == 0,
		})
	}
	source := analysis.Source{Name: "big.c", Content: []byte(strings.Repeat("    table[i] = table[i - 1] + 1;\n", lines))}

	db, err := store.Open(b.Context(), dir)
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	if id, err = db.Enqueue(b.Context(), store.Submission{Sources: []analysis.Source{source}}, []byte("never loaded"), 1); err == nil {
		err = db.Finish(b.Context(), id, report)
	}
	if err != nil {
		b.Fatal(err)
	}
	return id
}

func serve(b *testing.B, dir string) (url string, stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	listening := make(chan string)
	go func() {
		defer close(listening)
		if err := web.Serve(ctx, web.Config{Addr: "127.0.0.1:0", DataDir: dir, Log: slog.New(slog.DiscardHandler), Listening: func(url string) { listening <- url }}); err != nil {
			b.Error(err)
		}
	}()
	return <-listening, func() {
		cancel()
		<-listening
	}
}

func get(b *testing.B, url string) {
	response, err := http.Get(url)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		b.Fatal(url, response.Status, err)
	}
}
