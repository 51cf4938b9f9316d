// Heddle finds and explains bugs in multithreaded C. docs/cli.md describes its commands.
package main

import (
	"os"

	"heddle/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
