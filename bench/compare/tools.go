package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"syscall"
	"time"
)

// tool is a checker, and how to read what it prints.
type tool struct {
	name                  string
	command               []string // the compiler's flags and the file follow
	safe, bug, executions *regexp.Regexp
}

const unknown = "unknown"

type result struct {
	verdict, executions string
	cpu                 time.Duration // with that of its children
	peakKiB             int64
}

// installed returns Heddle, its plain DPOR, and the peers that are on PATH. All search sequential
// consistency on one core.
func installed(binary string) []tool {
	heddle := tool{
		name:    "heddle",
		command: []string{binary, "check", "--check", "assert,race,memory", "--jobs", "1", "--timeout", "24h", "--format", "json"},
		safe:    regexp.MustCompile(`"verdict": ?"safe"`), bug: regexp.MustCompile(`"verdict": ?"bug"`),
		executions: regexp.MustCompile(`"executions": ?(\d+)`),
	}
	plain := heddle
	plain.name, plain.command = "plain DPOR", slices.Concat(heddle.command, []string{"--engine", "prune", "--without", "slicing,summaries,cutoffs,symmetry"})
	peers := []tool{{
		name: "GenMC", command: []string{"genmc", "-sc", "-disable-sr", "-disable-estimation", "--"},
		safe: regexp.MustCompile(`No errors were detected`), bug: regexp.MustCompile(`(?m)^Error: `),
		executions: regexp.MustCompile(`complete executions explored: (\d+)`),
	}, {
		name: "Nidhugg", command: []string{"nidhuggc", "--sc", "--optimal", "--no-check-mutex-init"},
		safe: regexp.MustCompile(`No errors were detected`), bug: regexp.MustCompile(`Error detected`),
		executions: regexp.MustCompile(`Trace count: (\d+)`),
	}}
	return append([]tool{heddle, plain}, slices.DeleteFunc(peers, func(peer tool) bool {
		_, err := exec.LookPath(peer.command[0])
		return err != nil
	})...)
}

func (t tool) run(file string, flags []string, timeout time.Duration) (result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	command := exec.CommandContext(ctx, t.command[0], slices.Concat(t.command[1:], flags, []string{file})...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	output, err := command.CombinedOutput()
	state := command.ProcessState
	if state == nil {
		return result{}, fmt.Errorf("running %s: %w", t.name, err)
	}
	r := result{verdict: unknown, executions: "-", cpu: state.UserTime() + state.SystemTime(), peakKiB: state.SysUsage().(*syscall.Rusage).Maxrss}
	if t.safe.Match(output) {
		r.verdict = "safe"
	} else if t.bug.Match(output) {
		r.verdict = "bug"
	}
	if count := t.executions.FindSubmatch(output); count != nil {
		r.executions = string(count[1])
	}
	return r, nil
}
