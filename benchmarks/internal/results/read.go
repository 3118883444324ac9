package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	largestFile = 64 << 20
	howToSave   = "save one with: keywright bench --format json > results.json"
)

// Read parses a saved file. It accepts a byte-order mark and UTF-16, which is
// what redirecting the output in Windows PowerShell gives.
func Read(r io.Reader) (*File, error) {
	text := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(text, largestFile+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > largestFile:
		return nil, errors.New("over 64 MiB, so not a results file; " + howToSave)
	}

	// The version comes first, because another version's fields may not parse.
	var head struct {
		FormatVersion int `json:"format_version"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, explain(data, err)
	}
	switch {
	case head.FormatVersion < 1:
		return nil, errors.New("no format_version, so not a results file; " + howToSave)
	case head.FormatVersion > FormatVersion:
		return nil, fmt.Errorf("format_version is %d and this program reads %d; use a newer keywright", head.FormatVersion, FormatVersion)
	}

	var file File
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, explain(data, err)
	}
	if err := file.complete(); err != nil {
		return nil, fmt.Errorf("%w; %s", err, howToSave)
	}
	return &file, nil
}

func explain(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is not JSON (%w); %s", line(syntax.Offset), err, howToSave)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("line %d: %s cannot be a JSON %s; %s", line(wrong.Offset), wrong.Field, wrong.Value, howToSave)
	}
	if date, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("started_at is %.40q, not a time such as 2026-01-02T15:04:05Z; %s", date.Value, howToSave)
	}
	return fmt.Errorf("not a results file (%w); %s", err, howToSave)
}

// complete checks the runs, and fills in what a file with nothing but runs
// leaves implied.
func (f *File) complete() error {
	if len(f.Runs) == 0 {
		return errors.New("there are no runs")
	}
	for i := range f.Runs {
		run := &f.Runs[i]
		if run.Engine == "" || run.Key == "" || run.Rows < 1 || run.Writers < 1 {
			return fmt.Errorf("run %d lacks its engine, key, rows or writers", i+1)
		}
		for _, index := range run.Indexes {
			if index.Fill != nil && (*index.Fill < 0 || *index.Fill > 1) {
				return fmt.Errorf("run %d has a fill of %g, outside 0 to 1", i+1, *index.Fill)
			}
		}
		if run.Server == "" {
			run.Server = run.Engine + " " + run.Version
		}
		if !slices.ContainsFunc(f.Servers, func(s Server) bool { return s.Name == run.Server }) {
			f.Servers = append(f.Servers, Server{Name: run.Server, Engine: run.Engine, Version: run.Version, Evidence: NewEvidence()})
		}
		if len(run.Rates) == 0 && run.RowsPerSec != nil {
			run.Rates = Samples{*run.RowsPerSec}
		}
	}
	return nil
}
