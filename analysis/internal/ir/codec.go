package ir

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
)

const (
	// encodingHeader changes whenever the meaning of a stored program does.
	encodingHeader = "heddle program 1\n"
	maxDecodedSize = 1 << 30
)

// ErrVersion is returned by Decode for data that this version of Heddle did not write.
var ErrVersion = errors.New("the program was stored by another version of Heddle")

// Encode returns the program in its stored form.
func (p *Program) Encode() ([]byte, error) {
	out := bytes.NewBufferString(encodingHeader)
	compressor := gzip.NewWriter(out)
	if err := errors.Join(gob.NewEncoder(compressor).Encode(p), compressor.Close()); err != nil {
		return nil, fmt.Errorf("encoding the program: %w", err)
	}
	return out.Bytes(), nil
}

// Decode reads and validates what Encode wrote.
func Decode(data []byte) (*Program, error) {
	compressed, ok := bytes.CutPrefix(data, []byte(encodingHeader))
	if !ok {
		return nil, ErrVersion
	}
	p := new(Program)
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err == nil {
		err = gob.NewDecoder(io.LimitReader(reader, maxDecodedSize)).Decode(p)
	}
	if err == nil {
		err = p.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("the stored program is damaged: %w", err)
	}
	return p, nil
}
