package cli_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"heddle/analysis"
)

// serverProcess is `heddle serve` as a process of its own, which a test can kill.
type serverProcess struct {
	t       *testing.T
	command *exec.Cmd
	url     string
	tempDir string
	log     bytes.Buffer // to be read once it has ended
}

func startServer(t *testing.T, dataDir string, flags ...string) *serverProcess {
	return startCommand(t, append([]string{"heddle", "serve", "--addr", "127.0.0.1:0", "--data", dataDir}, flags...)...)
}

func startCommand(t *testing.T, args ...string) *serverProcess {
	t.Helper()
	p := &serverProcess{t: t, command: exec.Command(args[0], args[1:]...), tempDir: t.TempDir()}
	p.command.Env = append(os.Environ(), "HEDDLE_TOKEN=", "TMPDIR="+p.tempDir)
	p.command.Stderr, p.command.SysProcAttr = &p.log, &syscall.SysProcAttr{Setpgid: true}
	stdout, err := p.command.StdoutPipe()
	if err == nil {
		err = p.command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = p.end(syscall.SIGKILL); t.Failed() || strings.Contains(p.log.String(), "DATA RACE") {
			t.Errorf("the server's log:\n%s", &p.log)
		}
	})
	greeting, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal("the server did not start")
	}
	p.url = strings.TrimSpace(strings.TrimPrefix(greeting, "Heddle is at"))
	return p
}

func (p *serverProcess) end(signal syscall.Signal) error {
	_ = p.command.Process.Signal(signal) // it may have ended already
	return p.command.Wait()
}

func (p *serverProcess) await(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatal("waited in vain for ", what)
		}
	}
}

// processStatus gives the fields of /proc/PID/stat from the third on, or none if the process has ended.
func processStatus(pid int) []string {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

func isAlive(pid int) bool {
	status := processStatus(pid)
	return len(status) > 0 && status[0] != "Z"
}

// children includes those that have ended and were never reaped.
func (p *serverProcess) children() (pids []int) {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		if status := processStatus(pid); len(status) > 0 && status[1] == strconv.Itoa(p.command.Process.Pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// busyChild waits for a child that is well into its work.
func (p *serverProcess) busyChild() (pid int) {
	p.t.Helper()
	const userTicks, enough = 11, 15
	p.await("a busy child", func() bool {
		for _, pid = range p.children() {
			if status := processStatus(pid); len(status) > 0 {
				if ticks, _ := strconv.Atoi(status[userTicks]); ticks >= enough {
					return true
				}
			}
		}
		return false
	})
	return pid
}

// reply is any answer of the API. Its code is 0 if the server gave none.
type reply struct {
	code              int
	text              string
	ID, Status, Error string
	Report            *analysis.Report
}

func (p *serverProcess) request(ctx context.Context, method, path, contentType string, body io.Reader) (got reply) {
	request, _ := http.NewRequestWithContext(ctx, method, p.url+path, body)
	request.Header = http.Header{"Content-Type": {contentType}, "Heddle-Owner": {"the test"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return got
	}
	defer response.Body.Close()
	if text, err := io.ReadAll(response.Body); err == nil {
		got.code, got.text = response.StatusCode, string(text)
		_ = json.Unmarshal(text, &got) // not every answer is JSON
	}
	return got
}

func (p *serverProcess) do(method, path string) reply {
	return p.request(p.t.Context(), method, path, "", nil)
}

func (p *serverProcess) offer(ctx context.Context, source, engine string) reply {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "main.c")
	_, _ = io.WriteString(file, source)
	_, _ = form.WriteField("engine", engine), form.Close()
	return p.request(ctx, http.MethodPost, "/api/v1/runs", form.FormDataContentType(), &body)
}

// submit returns the path of a run that was accepted.
func (p *serverProcess) submit(source, engine string) (run string) {
	p.t.Helper()
	got := p.offer(p.t.Context(), source, engine)
	if got.code != http.StatusCreated {
		p.t.Fatalf("submitting: %d %s", got.code, got.text)
	}
	return "/api/v1/runs/" + got.ID
}

func (p *serverProcess) ended(run string) (got reply) {
	p.t.Helper()
	p.await("the end of a run", func() bool {
		got = p.do(http.MethodGet, run)
		return got.Status != "queued" && got.Status != "running"
	})
	return got
}
