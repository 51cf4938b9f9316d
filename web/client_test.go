package web

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"log/slog"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"go.uber.org/goleak"

	"heddle/internal/store"
)

func TestMain(m *testing.M) {
	// The syntax colourer's clock stops by itself, but only a second after its last use.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock"))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// client talks to a server of the test's own.
type client struct {
	t    *testing.T
	url  string
	stop func()
}

func serve(t *testing.T, config Config) *client {
	ctx, cancel := context.WithCancel(context.Background())
	listening, ended := make(chan string), make(chan struct{})
	config.Addr, config.Log = "127.0.0.1:0", slog.New(slog.NewTextHandler(t.Output(), nil))
	config.Listening = func(url string) { listening <- url }
	if config.DataDir == "" {
		config.DataDir = t.TempDir()
	}
	go func() {
		defer close(ended)
		check(Serve(ctx, config))
	}()
	c := &client{t: t, url: <-listening, stop: func() {
		cancel()
		<-ended
	}}
	t.Cleanup(c.stop)
	return c
}

type answer struct {
	status int
	header http.Header
	body   string
}

// do sends a request with headers given as name, value.
func (c *client) do(method, path string, body io.Reader, headers ...string) answer {
	request := must(http.NewRequestWithContext(c.t.Context(), method, c.url+path, body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	check(err)
	defer response.Body.Close()
	got := answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
	checkAgainstDescription(c.t, request, got)
	return got
}

func (c *client) get(path string, headers ...string) answer {
	return c.do(http.MethodGet, path, nil, headers...)
}

// part is a file if its name has a dot, and otherwise a field.
type part struct{ name, content string }

func (c *client) post(path string, parts []part, headers ...string) answer {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, p := range parts {
		if strings.Contains(p.name, ".") {
			must(io.WriteString(must(form.CreateFormFile("file", p.name)), p.content))
		} else {
			check(form.WriteField(p.name, p.content))
		}
	}
	check(form.Close())
	return c.do(http.MethodPost, path, &body, append(headers, "Content-Type", form.FormDataContentType())...)
}

func decode[T any](t *testing.T, a answer, status int) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(a.body), &value); err != nil || a.status != status {
		t.Fatalf("got %d %s, want %d", a.status, a.body, status)
	}
	return value
}

type created struct{ ID, URL, Owner string }

func (r created) path() string { return "/api/v1/runs/" + r.ID }

// finish submits a program, and waits for its run to end.
func (c *client) finish(parts ...part) created {
	c.t.Helper()
	run := decode[created](c.t, c.post("/api/v1/runs", parts), http.StatusCreated)
	c.events(run, "")
	return run
}

func (c *client) dial(path string, header http.Header) (*websocket.Conn, int) {
	socket, response, _ := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(c.url, "http")+path, header)
	check(response.Body.Close())
	return socket, response.StatusCode
}

// events reads a run's websocket to its end.
func (c *client) events(run created, query string) []store.Event {
	c.t.Helper()
	socket, _ := c.dial(run.path()+"/events"+query, nil)
	defer socket.Close()
	var events []store.Event
	for {
		var event store.Event
		if err := socket.ReadJSON(&event); websocket.IsCloseError(err, websocket.CloseNormalClosure) {
			return events
		} else if err != nil {
			c.t.Fatal(err)
		}
		events = append(events, event)
	}
}

func zipOf(mode fs.FileMode, entries ...part) string {
	var archive bytes.Buffer
	zipped := zip.NewWriter(&archive)
	for _, entry := range entries {
		header := &zip.FileHeader{Name: entry.name, Method: zip.Deflate}
		header.SetMode(mode | 0o644)
		must(io.WriteString(must(zipped.CreateHeader(header)), entry.content))
	}
	check(zipped.Close())
	return archive.String()
}
