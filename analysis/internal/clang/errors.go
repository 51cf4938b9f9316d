package clang

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// CompileError says what is wrong with a job's files or flags. Any other error from Compile is a
// fault of the machine that it runs on.
type CompileError struct {
	Text        string // as clang rendered it, with source lines and carets, or else one sentence
	Diagnostics []Diagnostic
}

// Diagnostic is one of clang's messages.
type Diagnostic struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Severity string `json:"severity"` // "error", "warning" or "note"
	Message  string `json:"message"`
}

func (e *CompileError) Error() string { return e.Text }

func inputErrorf(format string, args ...any) error {
	return &CompileError{Text: fmt.Sprintf(format, args...)}
}

var (
	diagnosticLine = regexp.MustCompile(`(?m)^(\S.*?):(\d+):(\d+): (?:fatal )?(error|warning|note): (.*)$`)
	quotedSource   = regexp.MustCompile(`^ *\d+ \| `)
)

func parseDiagnostics(stderr string, files []File) *CompileError {
	e := &CompileError{Text: strings.TrimSpace(strings.ToValidUTF8(stderr, "\uFFFD"))}
	for _, match := range diagnosticLine.FindAllStringSubmatch(e.Text, -1) {
		if quotedSource.MatchString(match[0]) {
			continue
		}
		line, _ := strconv.Atoi(match[2])
		column, _ := strconv.Atoi(match[3])
		name := path.Clean(match[1])
		for _, file := range files {
			if path.Clean(file.Name) == name {
				name = file.Name
			}
		}
		e.Diagnostics = append(e.Diagnostics, Diagnostic{File: name, Line: line, Column: column, Severity: match[4], Message: match[5]})
	}
	return e
}
