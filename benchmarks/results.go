package benchmarks

import (
	"bytes"
	"errors"
	"io"

	"github.com/keywright/keywright/benchmarks/internal/report"
	"github.com/keywright/keywright/benchmarks/internal/results"
)

// Results are the figures of one run. Their JSON form is the way to get at them.
type Results struct{ file *results.File }

// ReadResults reads what [Results.Write] wrote as JSON, in this or an earlier version.
func ReadResults(r io.Reader) (*Results, error) {
	file, err := results.Read(r)
	if err != nil {
		return nil, err
	}
	return &Results{file}, nil
}

// Formats returns the names that [Results.Write] accepts.
func Formats() []string { return report.Formats() }

// Write writes the results as table, json, csv, markdown or html.
func (r *Results) Write(w io.Writer, format string) error {
	if r.file == nil {
		return errors.New("these results are empty; get them from Run or ReadResults")
	}
	return report.Write(w, r.file, format)
}

// MarshalJSON returns the json format.
func (r *Results) MarshalJSON() ([]byte, error) {
	var b bytes.Buffer
	err := r.Write(&b, "json")
	return b.Bytes(), err
}
