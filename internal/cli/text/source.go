package text

import (
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"

	"heddle/analysis"
)

// sourceLines splits each file when it is first quoted.
type sourceLines map[string]func() []string

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func newSourceLines(sources []analysis.Source) sourceLines {
	files := sourceLines{}
	for _, source := range sources {
		files[path.Clean(source.Name)] = sync.OnceValue(func() []string {
			return strings.Split(lineEnds.Replace(string(source.Content)), "\n")
		})
	}
	return files
}

// at is the text of a line, or "" if there is none.
func (s sourceLines) at(file string, line int) string {
	if lines := s[path.Clean(file)]; lines != nil && line >= 1 && line <= len(lines()) {
		return lines()[line-1]
	}
	return ""
}

// statement is a line without its indentation.
func (s sourceLines) statement(file string, line int) string {
	return strings.Join(strings.Fields(s.at(file, line)), " ")
}

// diagnostic prints a message as a compiler does, so that editors can jump to it.
func (p *Printer) diagnostic(at analysis.Location, label, message span) {
	place := ""
	if at.Line > 0 {
		place = at.File + ":" + strconv.Itoa(at.Line) + ":"
		if at.Column > 0 {
			place += strconv.Itoa(at.Column) + ":"
		}
		place += " "
	}
	p.line(span{bold, place}, label, message)
	p.quote(at)
}

// quote prints a source line, or of a long one the part around the caret.
func (p *Printer) quote(at analysis.Location) {
	line := p.sources.at(at.File, at.Line)
	if strings.TrimSpace(line) == "" {
		return
	}
	const gutter = len("12345 | ")
	room := max(p.Width-gutter, 40)
	column := min(max(at.Column-1, 0), len(line))
	before := Safe(line[:column])
	if width(line) > room && width(before) > room/2 {
		before = runewidth.TruncateLeft(before, width(before)-room/2, "…")
	}
	p.line(faint.f("%5d | ", at.Line), span{plain, clip(before+line[column:], room)})
	if at.Column > 0 {
		p.line(faint.f("      | "), green.f("%*s", width(before)+1, "^"))
	}
}

// lineNamer leaves the file out where it is the one that the reader has in mind.
type lineNamer struct{ file string }

func (n lineNamer) name(file string, line int) string {
	switch {
	case line == 0:
		return ""
	case file == n.file:
		return strconv.Itoa(line)
	}
	return path.Base(file) + ":" + strconv.Itoa(line)
}
