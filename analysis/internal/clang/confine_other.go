//go:build !linux

package clang

import (
	"io/fs"
	"os/exec"
)

// runConfined relies on the overlay and the limits on time and output alone.
func (b *build) runConfined(cmd *exec.Cmd) error { return cmd.Run() }

// isPrivate cannot tell who may write to a file, so nothing is read from the cache.
func isPrivate(fs.FileInfo) bool { return false }
