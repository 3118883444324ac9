package auditformat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/keywright/keywright/audit"
)

const (
	largestReport = 256 << 20
	formatVersion = 1 // the newest that Read understands
)

// Read reads the JSON of an earlier audit, to serve as a baseline. It accepts
// a byte-order mark and UTF-16, which is what Windows PowerShell saves.
func Read(r io.Reader) (*audit.Report, error) {
	text := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := io.ReadAll(io.LimitReader(text, largestReport))
	if err != nil {
		return nil, err
	}
	var report audit.Report
	err = json.Unmarshal(data, &report)
	if report.FormatVersion > formatVersion { // its other fields may not parse
		return nil, fmt.Errorf("format_version is %d and this program reads %d; use a newer keywright", report.FormatVersion, formatVersion)
	}
	if err == nil {
		err = view{&report}.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%w; save a baseline with: keywright audit --format json --fail-on never > baseline.json", locate(data, err))
	}
	return &report, nil
}

// locate puts a JSON error in the terms of the file.
func locate(data []byte, err error) error {
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	date, isDate := errors.AsType[*time.ParseError](err)
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return errors.New("it is empty, as it would be if the output were sent to the same file")
	case isSyntax:
		return fmt.Errorf("line %d is not JSON (%w)", lineAt(syntax.Offset), err)
	case isMistyped && mistyped.Field == "":
		return fmt.Errorf("it is a JSON %s, and an audit is an object", mistyped.Value)
	case isMistyped:
		return fmt.Errorf("on line %d, %s cannot be a JSON %s", lineAt(mistyped.Offset), mistyped.Field, mistyped.Value)
	case isDate:
		return fmt.Errorf("%.40q is not a time such as 2026-01-02T15:04:05Z", date.Value)
	case strings.HasPrefix(err.Error(), "math/big:"):
		return errors.New("a counter's next or limit is not written as a whole number")
	}
	return err
}

// validate refuses what would let a finding through, or give a wrong date.
func (r view) validate() error {
	switch {
	case r.FormatVersion < 1 || r.Engine == "" || r.Findings == nil:
		return errors.New("it lacks format_version, engine or findings, so it is not an audit")
	case r.TakenAt.IsZero():
		return errors.New("it has no taken_at")
	}
	isShare := func(used *float64) bool { return used == nil || 0 <= *used && *used <= 1 }
	for i, f := range r.Findings {
		switch {
		case f.Rule == "" || f.Table == "":
			return fmt.Errorf("finding %d lacks its rule or its table", i+1)
		case f.Severity != audit.Error && f.Severity != audit.Warning && f.Severity != audit.Info:
			return fmt.Errorf("finding %d has the severity %.24q, which is not error, warning or info", i+1, f.Severity)
		case !isShare(f.Used):
			return fmt.Errorf("finding %d has used %g, outside 0 to 1", i+1, *f.Used)
		}
	}
	for i, t := range r.Tables {
		switch {
		case t.Table == "":
			return fmt.Errorf("table %d has no name", i+1)
		case !isShare(t.Used):
			return fmt.Errorf("table %d has used %g, outside 0 to 1", i+1, *t.Used)
		}
	}
	return nil
}
