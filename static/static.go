// Package static holds what pages load. The scripts, style sheets, fonts and their licences are built
// from ui/ by "npm run build".
package static

import "embed"

// Files are served under /static/.
//
//go:embed *.js *.css *.svg *.woff2 licenses.txt
var Files embed.FS
