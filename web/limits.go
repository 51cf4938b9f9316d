package web

import "time"

// The limits that docs/web.md states.
const (
	maxUploadBytes = 16 << 20 // of a request, and of its sources once unpacked
	maxFiles       = 500
	maxNameBytes   = 255
	maxFormParts   = 4 * maxFiles
	maxOptionBytes = 4096
	queueLength    = 256
	maxTimeout     = 10 * time.Minute

	defaultPageSize = 1000 // pairs in an answer of the API
	maxPageSize     = 10000
)
