package query

import (
	"fmt"
	"strings"
	"unicode"
)

// Error is a fault in a query. Positions count characters (code points) from 0.
type Error struct {
	Query    string `json:"-"`
	Position int    `json:"position"`
	End      int    `json:"end"` // just past the offending text; Position if something is missing
	Message  string `json:"message"`
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s (at character %d of the query)", e.Message, e.Position+1)
}

// Caret is two lines: the query, and a mark under the offending text.
func (e *Error) Caret() string {
	line := strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, e.Query)
	return line + "\n" + strings.Repeat(" ", e.Position) + "^" + strings.Repeat("~", max(e.End-e.Position-1, 0))
}

func errorAt(start, end int, format string, args ...any) *Error {
	return &Error{Position: start, End: end, Message: fmt.Sprintf(format, args...)}
}
