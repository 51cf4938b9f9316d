// Document rewrites the list of modelled names at the end of the page that it is given.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"

	"heddle/analysis/internal/libc"
)

const marker = "<!-- What follows is written by `go generate`. -->\n"

func main() {
	path := os.Args[1]
	page, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	prose, _, found := strings.Cut(string(page), marker)
	if !found {
		log.Fatalf("%s lacks the line %q", path, marker)
	}
	text, catalog := prose+marker, libc.Catalog()
	for _, title := range slices.Sorted(maps.Keys(catalog)) {
		if names := catalog[title]; len(names) > 0 {
			text += fmt.Sprintf("\n### %s\n\n%s\n", title, wrap(names))
		}
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		log.Fatal(err)
	}
}

func wrap(names []string) string {
	const width = 110
	lines := []string{""}
	for _, name := range names {
		if len(lines[len(lines)-1])+len(name) > width {
			lines = append(lines, "")
		}
		last := &lines[len(lines)-1]
		*last = strings.TrimPrefix(*last+" `"+name+"`", " ")
	}
	return strings.Join(lines, "\n")
}
