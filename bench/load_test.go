package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"

	"heddle/examples"
	"heddle/internal/store"
)

const (
	loadRuns    = 200
	loadReaders = 4
	readerRest  = 25 * time.Millisecond
	// Every so many runs is a search without end, which takes a core for its two seconds.
	endlessEvery = 10
	loadDeadline = 5 * time.Minute
	pageTarget   = 200 * time.Millisecond
)

// BenchmarkLoad submits 200 runs at once to a server process, each with a websocket watcher. The
// first watcher reads nothing until all the others are done, and its run has more to tell than the
// socket can hold. Meanwhile, readers time whole pages.
func BenchmarkLoad(b *testing.B) {
	binary, endless := buildHeddle(b), readEndless(b)
	var programs []string
	for _, example := range examples.All() {
		programs = append(programs, example.Buggy.Content, example.Fixed.Content)
	}
	for b.Loop() {
		ctx, cancel := context.WithTimeout(b.Context(), loadDeadline)
		l := &load{process: startProcess(b, binary), pages: []string{"/"}}
		began := time.Now()
		reading, stopReading := context.WithCancel(ctx)
		var readers, clients errgroup.Group
		for reader := range loadReaders {
			readers.Go(func() error { return l.readPages(reading, reader) })
		}
		stalled, err := l.submitAndStall(ctx)
		if err != nil {
			b.Fatal(err)
		}
		for i := 1; i < loadRuns; i++ {
			clients.Go(func() error {
				source, timeout := programs[i%len(programs)], "60"
				if i%endlessEvery == 1 {
					source, timeout = endless, "2"
				}
				w, err := l.submitAndWatch(ctx, websocket.DefaultDialer, source, timeout)
				if err != nil {
					return err
				}
				return w.readToDone()
			})
		}
		failure := clients.Wait()
		took := time.Since(began)
		stopReading()
		if failure == nil {
			failure = stalled.resumeAfterDrop(ctx)
		}
		if err := readers.Wait(); err != nil || failure != nil {
			b.Fatal(failure, err)
		}
		cancel()
		l.report(b, took, l.stop())
	}
}

type load struct {
	*process
	mutex sync.Mutex
	pages []string
	times []time.Duration
}

func (l *load) submitAndWatch(ctx context.Context, dialer *websocket.Dialer, source, timeout string) (*watcher, error) {
	id, err := l.submit(ctx, source, timeout)
	if err != nil {
		return nil, err
	}
	l.mutex.Lock()
	l.pages = append(l.pages, "/r/"+id)
	l.mutex.Unlock()
	w := &watcher{url: "ws" + strings.TrimPrefix(l.url, "http") + "/api/v1/runs/" + id + "/events"}
	return w, w.connect(ctx, dialer)
}

// submitAndStall starts a run with many long findings, and watches it through a socket that holds little.
func (l *load) submitAndStall(ctx context.Context) (*watcher, error) {
	const races, nameLength = 100, 4000
	var source strings.Builder
	fmt.Fprintf(&source, "#include <pthread.h>\n#define x %s\nint x[%d];\nvoid *set(void *arg) {\n", strings.Repeat("x", nameLength), races)
	for i := range races {
		fmt.Fprintf(&source, "x[%d] = 1;\n", i)
	}
	source.WriteString("return arg; }\nint main(void) { pthread_t t; pthread_create(&t, 0, set, 0); set(0); pthread_join(t, 0); }\n")
	narrow := net.Dialer{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		return errors.Join(raw.Control(func(socket uintptr) {
			// The server's kernel sizes its own buffer by the segment.
			err = errors.Join(syscall.SetsockoptInt(int(socket), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 2048),
				syscall.SetsockoptInt(int(socket), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 256))
		}), err)
	}}
	return l.submitAndWatch(ctx, &websocket.Dialer{NetDialContext: narrow.DialContext}, source.String(), "5")
}

// watcher follows one run.
type watcher struct {
	url    string
	socket *websocket.Conn
	seen   int // the last event
}

func (w *watcher) connect(ctx context.Context, dialer *websocket.Dialer) error {
	socket, response, err := dialer.DialContext(ctx, fmt.Sprint(w.url, "?after=", w.seen), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	w.socket = socket
	return socket.SetReadDeadline(time.Now().Add(loadDeadline))
}

// readToDone fails unless the watcher gets every event of a run that succeeds.
func (w *watcher) readToDone() error {
	defer w.socket.Close()
	for ; ; w.seen++ {
		var event store.Event
		err := w.socket.ReadJSON(&event)
		switch {
		case err != nil:
			return err
		case event.Seq != w.seen+1 || event.Status == store.Failed || event.Status == store.Cancelled:
			return fmt.Errorf("event %d is %+v", w.seen+1, event)
		case event.Status == store.Done:
			return nil
		}
	}
}

// resumeAfterDrop fails unless the stall blocked the server's writes, which its drop shows.
func (w *watcher) resumeAfterDrop(ctx context.Context) error {
	if err := w.readToDone(); !websocket.IsCloseError(err, websocket.CloseAbnormalClosure) {
		return fmt.Errorf("the stalled watcher was never dropped: it read %d events, and then %w", w.seen, cmp.Or(err, io.EOF))
	}
	if err := w.connect(ctx, websocket.DefaultDialer); err != nil {
		return err
	}
	return w.readToDone()
}

// readPages goes round the home page and the pages of all the runs so far.
func (l *load) readPages(ctx context.Context, first int) error {
	const stride = 37
	for next := first; ctx.Err() == nil; next += stride {
		l.mutex.Lock()
		page := l.pages[next%len(l.pages)]
		l.mutex.Unlock()
		began := time.Now()
		if _, err := l.call(context.WithoutCancel(ctx), http.MethodGet, page, "", nil); err != nil {
			return err
		}
		took := time.Since(began)
		l.mutex.Lock()
		l.times = append(l.times, took)
		l.mutex.Unlock()
		time.Sleep(readerRest)
	}
	return nil
}

func (l *load) report(b *testing.B, took, processor time.Duration) {
	slices.Sort(l.times)
	percentile := func(p int) time.Duration { return l.times[(len(l.times)-1)*p/100] }
	for _, p := range []int{50, 95, 100} {
		b.ReportMetric(percentile(p).Seconds()*1000, fmt.Sprintf("ms/page-p%d", p))
	}
	b.ReportMetric(float64(len(l.times)), "pages")
	b.ReportMetric(took.Seconds(), "s/all-runs")
	b.ReportMetric(processor.Seconds()/took.Seconds(), "cores")
	if percentile(95) > pageTarget {
		b.Errorf("the 95th percentile of %d pages is %v, and the median %v; the server had %.2f cores for %v",
			len(l.times), percentile(95), percentile(50), processor.Seconds()/took.Seconds(), took.Round(time.Second))
	}
}

// BenchmarkCancel times the request that stops a busy run. It returns when the work has stopped.
func BenchmarkCancel(b *testing.B) {
	p := startProcess(b, buildHeddle(b))
	for _, program := range [][2]string{
		{"schedules", readEndless(b)},
		{"loop", "int main(void) { for (unsigned long i = 0;; i++); }"},
		{"solver", `unsigned __VERIFIER_nondet_uint(void);
			int main(void) { assert(1ul * __VERIFIER_nondet_uint() * __VERIFIER_nondet_uint() != 3141592661ul * 2718281831ul); }`},
	} {
		b.Run(program[0], func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				id, err := p.submit(b.Context(), program[1], "60")
				time.Sleep(2 * time.Second)
				b.StartTimer()
				if err == nil {
					_, err = p.call(b.Context(), http.MethodPost, "/api/v1/runs/"+id+"/cancel", "", nil)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func readEndless(b *testing.B) string {
	source, err := os.ReadFile("../e2e/testdata/endless.c")
	if err != nil {
		b.Fatal(err)
	}
	return string(source)
}

func buildHeddle(b *testing.B) (binary string) {
	binary = filepath.Join(b.TempDir(), "heddle")
	if output, err := exec.Command("go", "build", "-o", binary, "..").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return binary
}

// process is a server with the default settings.
type process struct {
	url  string
	stop func() (processor time.Duration)
}

func startProcess(b *testing.B, binary string) *process {
	command := exec.Command(binary, "serve", "--addr", "127.0.0.1:0", "--data", b.TempDir(), "--log-level", "warn")
	command.Env, command.Stderr = append(os.Environ(), "HEDDLE_TOKEN="), os.Stderr
	stdout, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	p := &process{stop: sync.OnceValue(func() time.Duration {
		_, _ = command.Process.Signal(os.Interrupt), command.Wait()
		return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	})}
	b.Cleanup(func() { p.stop() })
	greeting, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		b.Fatal(err)
	}
	p.url = strings.TrimSpace(strings.TrimPrefix(greeting, "Heddle is at"))
	return p
}

func (p *process) call(ctx context.Context, method, path, contentType string, body io.Reader) ([]byte, error) {
	request, _ := http.NewRequestWithContext(ctx, method, p.url+path, body)
	request.Header = http.Header{"Content-Type": {contentType}, "Heddle-Owner": {"the benchmark"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, answer)
	}
	return answer, err
}

func (p *process) submit(ctx context.Context, source, timeout string) (id string, err error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "main.c")
	_, _ = io.WriteString(file, source)
	_, _ = form.WriteField("timeout", timeout), form.Close()
	answer, err := p.call(ctx, http.MethodPost, "/api/v1/runs", form.FormDataContentType(), &body)
	var created struct{ ID string }
	if err == nil {
		err = json.Unmarshal(answer, &created)
	}
	return created.ID, err
}
