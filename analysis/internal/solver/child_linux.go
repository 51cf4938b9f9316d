package solver

import (
	"os/exec"
	"syscall"
)

// dieWithParent also gives the child a process group, so that Ctrl-C on a terminal reaches only Heddle.
func dieWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
