// Heddle finds and explains bugs in multithreaded C. docs/cli.md describes its commands.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"heddle/internal/cli"
)

func main() {
	delayFirstCollection()
	os.Exit(cli.Main(os.Args[1:]))
}

// delayFirstCollection lets the heap reach 32 MB, and not 4, before it is first collected. Most checks
// end before that, and would spend a quarter of their own time on collecting.
func delayFirstCollection() {
	if os.Getenv("GOGC") == "" {
		runtime.AddCleanup(new(*byte), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(800))
	}
}
