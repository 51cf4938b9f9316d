package bench

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"heddle/analysis"
	"heddle/internal/export"
)

const busyWorkers = `#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
struct slot { pthread_mutex_t lock; int count; } slots[19];
atomic_int total;
void *work(void *arg) {
  struct slot *mine = arg;
  for (int i = 0; i < 880; i++) {
    pthread_mutex_lock(&mine->lock);
    mine->count++;
    pthread_mutex_unlock(&mine->lock);
    total += i;
  }
  return 0;
}
int main(void) {
  pthread_t threads[19];
  for (int i = 0; i < 19; i++) pthread_create(&threads[i], 0, work, &slots[i]);
  for (int i = 0; i < 19; i++) pthread_join(threads[i], 0);
  assert(total == 0);
}
`

// recordLongTrace records 100,000 steps of 20 threads, which switch every seven events.
func recordLongTrace(b *testing.B) func() *analysis.Trace {
	const workers, rounds, turn = 19, 620, 7
	program, err := analysis.Compile(b.Context(), []analysis.Source{{Name: "busy.c", Content: []byte(busyWorkers)}}, analysis.Options{})
	if err != nil {
		b.Fatal(err)
	}
	witness := analysis.Witness{Schedule: []analysis.Turn{{0, 1 + workers}}}
	for i := range workers * rounds {
		witness.Schedule = append(witness.Schedule, analysis.Turn{1 + i%workers, turn})
	}
	return func() *analysis.Trace {
		trace, err := program.Trace(b.Context(), analysis.Options{}, witness)
		if err != nil {
			b.Fatal(err)
		}
		if len(trace.Steps) < 100_000 || trace.Failure == nil {
			b.Fatalf("%d steps end in %+v", len(trace.Steps), trace.Failure)
		}
		return trace
	}
}

func BenchmarkRecordTrace(b *testing.B) {
	record := recordLongTrace(b)
	var stored bytes.Buffer
	for b.Loop() {
		stored.Reset()
		if err := record().Encode(&stored); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(stored.Len())/1e6, "MB")
}

const (
	// untilDrawn ends at the first frame that shows a selected step.
	untilDrawn = `new Promise(done => (function look() {
		requestAnimationFrame(document.querySelector(".row[aria-current]") ? () => done(true) : look);
	})())`
	// The actions end with a read of the layout, so that they pay for it.
	stepBack = `document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "k", bubbles: true})), document.body.offsetHeight > 0`
	jump     = `(slider => {
		slider.value = (slider.valueAsNumber + 37003) % slider.max;
		slider.dispatchEvent(new Event("input"));
		return document.body.offsetHeight > 0;
	})(document.querySelector("input[type=range]"))`
)

// BenchmarkExplorer times the exported file of a long trace in Chromium.
func BenchmarkExplorer(b *testing.B) {
	var page bytes.Buffer
	file := filepath.Join(b.TempDir(), "trace.html")
	if err := export.HTML(b.Context(), &page, export.Document{Title: "busy.c", Trace: recordLongTrace(b)()}); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(file, page.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	shell, _ := exec.LookPath("chromium-headless-shell")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1440, 900),
		chromedp.ExecPath(cmp.Or(os.Getenv("HEDDLE_CHROMIUM"), shell)), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stopAllocator := chromedp.NewExecAllocator(b.Context(), options...)
	defer stopAllocator()
	browser, stopBrowser := chromedp.NewContext(allocator)
	defer stopBrowser()
	evaluate := func(b *testing.B, expression string) {
		if _, err := chromedp.Run(browser, chromedp.Evaluate[bool](expression, chromedp.EvalAwaitPromise)); err != nil {
			b.Fatal(err)
		}
	}
	open := func(b *testing.B) {
		if _, err := chromedp.Run(browser, chromedp.Navigate("file://"+file)); err != nil {
			b.Fatal(err)
		}
		evaluate(b, untilDrawn)
	}
	// The page's processor time, in seconds, says the same on a busy machine as on an idle one.
	processorTime := func(b *testing.B) (process, main float64) {
		result, err := chromedp.Call(browser, performance.GetMetrics, cdp.Empty{})
		if err != nil {
			b.Fatal(err)
		}
		metrics := map[string]float64{}
		for _, metric := range result.Metrics {
			metrics[metric.Name] = metric.Value
		}
		return metrics["ProcessTime"], metrics["TaskDuration"]
	}
	open(b)
	if _, err := chromedp.Call(browser, performance.Enable, performance.EnableParams{TimeDomain: "threadTicks"}); err != nil {
		b.Fatal(err)
	}
	for _, action := range []struct {
		name string
		run  func(*testing.B)
	}{
		{"open", open},
		{"step", func(b *testing.B) { evaluate(b, stepBack) }},
		{"jump", func(b *testing.B) { evaluate(b, jump) }},
	} {
		b.Run(action.name, func(b *testing.B) {
			process, main := processorTime(b)
			for b.Loop() {
				action.run(b)
			}
			processAfter, mainAfter := processorTime(b)
			b.ReportMetric((processAfter-process)*1000/float64(b.N), "cpu-ms/op")
			if action.name != "open" { // a new page counts its tasks from 0
				b.ReportMetric((mainAfter-main)*1000/float64(b.N), "main-thread-ms/op")
			}
		})
	}
}
