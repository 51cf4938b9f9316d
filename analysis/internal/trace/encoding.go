package trace

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
)

// Encode writes the trace as gzipped JSON, which a browser reads as it is.
func (t *Trace) Encode(w io.Writer) error {
	zipped := gzip.NewWriter(w)
	if err := json.NewEncoder(zipped).Encode(t); err != nil {
		return fmt.Errorf("writing a trace: %w", err)
	}
	return zipped.Close()
}

// Decode reads what Encode wrote, in this release or an earlier one.
func Decode(r io.Reader) (*Trace, error) {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, fmt.Errorf("reading a trace: %w", err)
	}
	var t Trace
	if err := json.NewDecoder(unzipped).Decode(&t); err != nil {
		return nil, fmt.Errorf("reading a trace: %w", err)
	}
	if t.Format < 1 || t.Format > Format {
		return nil, fmt.Errorf("the trace has format %d, and this release of Heddle reads formats up to %d", t.Format, Format)
	}
	return &t, nil
}
