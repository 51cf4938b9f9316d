package web

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"heddle/analysis"
)

// decodeOptions reads every option at once, as a report's "options" has them. One that this release
// does not know is refused, since to ignore it would answer another question than was asked.
func decodeOptions(text string) (options analysis.Options, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&options); err != nil {
		return options, err
	}
	switch {
	case options.Timeout > maxTimeout:
		return options, fmt.Errorf("the time limit can be at most %.0f seconds", maxTimeout.Seconds())
	case options.MemoryLimit > analysis.DefaultMemoryLimit:
		return options, fmt.Errorf("the memory limit can be at most %s", humanize.IBytes(analysis.DefaultMemoryLimit))
	}
	return options, options.Validate()
}
