package analysis

import (
	"encoding/json"
	"unicode/utf8"
)

// Source is one file of a program. Names that end in .c or .i are compiled and linked; the others
// can be included.
type Source struct {
	Name    string
	Content []byte
	Flags   []string // compiler flags for this file alone, before those of the Options
}

// storedSource keeps text readable, and other encodings exact: a string literal's bytes matter.
type storedSource struct {
	Name   string   `json:"name"`
	Text   string   `json:"text,omitempty"`
	Base64 []byte   `json:"base64,omitempty"`
	Flags  []string `json:"flags,omitempty"`
}

// MarshalJSON gives the content as "text" if it is UTF-8, and as "base64" if not.
func (s Source) MarshalJSON() ([]byte, error) {
	if utf8.Valid(s.Content) {
		return json.Marshal(storedSource{Name: s.Name, Text: string(s.Content), Flags: s.Flags})
	}
	return json.Marshal(storedSource{Name: s.Name, Base64: s.Content, Flags: s.Flags})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (s *Source) UnmarshalJSON(data []byte) error {
	var stored storedSource
	err := json.Unmarshal(data, &stored)
	*s = Source{Name: stored.Name, Content: append(stored.Base64, stored.Text...), Flags: stored.Flags}
	return err
}
