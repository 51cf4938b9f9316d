//go:build !linux

package solver

import "os/exec"

// dieWithParent can do nothing here: an orphaned Z3 ends when it next reads its closed input.
func dieWithParent(*exec.Cmd) {}
