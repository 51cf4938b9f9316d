package web

import (
	"encoding/json"
	"strings"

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
	return options, options.Validate()
}
