package cli_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"go.uber.org/goleak"

	"heddle/internal/cli"
	"heddle/web"
)

func TestMain(m *testing.M) {
	testscript.Main(leakFree{m}, map[string]func(){"heddle": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

// leakFree fails the tests if they leave a goroutine behind.
type leakFree struct{ *testing.M }

func (m leakFree) Run() (status int) {
	goleak.VerifyTestMain(m.M, goleak.Cleanup(func(verified int) { status = verified }))
	return status
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: os.Getenv("HEDDLE_UPDATE") != "",
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "unescape": unescape, "serve": serve},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HEDDLE_CLANG", os.Getenv("HEDDLE_CLANG"))
			env.Setenv("HEDDLE_Z3", os.Getenv("HEDDLE_Z3"))
			return nil
		},
	})
}

// exits STATUS COMMAND... runs a command, which must end with that status.
func exits(script *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := script.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	script.Check(err)
	if strconv.Itoa(status) != args[0] {
		script.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// unescape FROM TO turns a file that holds a Go string literal into those bytes.
func unescape(script *testscript.TestScript, _ bool, args []string) {
	literal, err := strconv.QuotedPrefix(script.ReadFile(args[0]))
	script.Check(err)
	content, err := strconv.Unquote(literal)
	script.Check(err)
	script.Check(os.WriteFile(script.MkAbs(args[1]), []byte(content), 0o600))
}

// serve starts a server for the rest of the script, and puts its URL in $SERVER.
func serve(script *testscript.TestScript, _ bool, _ []string) {
	ctx, stop := context.WithCancel(context.Background())
	listening, ended := make(chan string), make(chan error, 1)
	go func() {
		ended <- web.Serve(ctx, web.Config{
			Addr: "127.0.0.1:0", DataDir: script.MkAbs("data"), Log: slog.New(slog.DiscardHandler),
			Listening: func(url string) { listening <- url },
		})
	}()
	script.Defer(stop)
	select {
	case url := <-listening:
		script.Setenv("SERVER", url)
		script.Defer(func() {
			stop()
			script.Check(<-ended)
		})
	case err := <-ended:
		script.Check(err)
	}
}
