// Package migrations holds the database's schema, as the steps that build it. A released step never
// changes: add another.
package migrations

import "embed"

// Files are the steps, in goose's format.
//
//go:embed *.sql
var Files embed.FS
