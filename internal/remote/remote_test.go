package remote_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"heddle/analysis"
	"heddle/internal/remote"
	"heddle/web"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serve(t *testing.T, config web.Config) (address *url.URL, stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	listening := make(chan string)
	config.Addr, config.Log, config.Listening = "127.0.0.1:0", slog.New(slog.DiscardHandler), func(url string) { listening <- url }
	var serving sync.WaitGroup
	serving.Go(func() { must(0, web.Serve(ctx, config)) })
	stop = func() {
		cancel()
		serving.Wait()
	}
	t.Cleanup(stop)
	return must(url.Parse(<-listening)), stop
}

func program(text string) []analysis.Source {
	return []analysis.Source{{Name: "main.c", Content: []byte(text)}}
}

func TestAnInterruptCancelsTheRunAndGetsItsReport(t *testing.T) {
	t.Parallel()
	address, _ := serve(t, web.Config{DataDir: t.TempDir()})
	run := must(must(remote.NewClient(address.String(), "")).Submit(t.Context(), program(`#include <pthread.h>
unsigned hash;
void *stir(void *n) {
  for (int i = 0; i < 50; i++) hash = hash * 31 + (long)n;
  return 0;
}
int main(void) {
  pthread_t threads[6];
  for (long i = 0; i < 6; i++) pthread_create(&threads[i], 0, stir, (void *)i);
  for (long i = 0; i < 6; i++) pthread_join(threads[i], 0);
}`), analysis.Options{Engine: "prune", Timeout: 5 * time.Minute}))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	report := must(run.Wait(ctx, func(progress analysis.Progress) {
		if len(progress.NewFindings) > 0 {
			interrupt()
		}
	}))
	if report.Verdict != analysis.Bug || report.Stopped != analysis.StoppedCancelled {
		t.Fatalf("%s, %s", report.Verdict, report.Stopped)
	}
	if finding := &report.Findings[0]; !finding.MetIn(must(run.TraceFinding(t.Context(), report.Options, finding))) {
		t.Error("the trace is not the finding's")
	}
}

func TestARunOutlastsABusyProxyWithNoWebsocketsAndARestart(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	first, stop := serve(t, web.Config{DataDir: data, Analyzer: func(_ *analysis.Program, ctx context.Context, _ analysis.Options) (*analysis.Report, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}})
	var backend atomic.Pointer[url.URL]
	var requests atomic.Int32
	backend.Store(first)
	gatewayFailed := make(chan struct{})
	noteFailure := sync.OnceFunc(func() { close(gatewayFailed) })
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch to := backend.Load(); {
		case requests.Add(1) == 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case strings.HasSuffix(r.URL.Path, "/events"):
			w.WriteHeader(http.StatusBadRequest)
		case to == nil:
			w.WriteHeader(http.StatusBadGateway)
			noteFailure()
		default:
			httputil.NewSingleHostReverseProxy(to).ServeHTTP(w, r)
		}
	}))
	defer proxy.Close()

	run := must(must(remote.NewClient(proxy.URL, "")).Submit(t.Context(), program("int main(void) {}"), analysis.Options{}))
	backend.Store(nil)
	stop()
	reports := make(chan *analysis.Report)
	go func() { reports <- must(run.Wait(t.Context(), nil)) }()
	<-gatewayFailed
	second, _ := serve(t, web.Config{DataDir: data})
	backend.Store(second)
	if report := <-reports; report.Verdict != analysis.Safe {
		t.Errorf("%s: %s", report.Verdict, report.Reason)
	}
}
