//go:build !linux

package clang

import "os/exec"

// runConfined relies on the overlay and the limits on time and output alone.
func (b *build) runConfined(cmd *exec.Cmd) error { return cmd.Run() }
