package trace

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// NewSource reads a file as UTF-8, with a replacement character for each byte that is not.
func NewSource(name string, content []byte) Source {
	text, _ := unicode.UTF8BOM.NewDecoder().Bytes(content) // it replaces, and never fails
	return Source{name, lineEnds.Replace(string(text))}
}
