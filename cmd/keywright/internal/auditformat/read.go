package auditformat

import (
	"errors"
	"fmt"
	"io"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/tools/report"
)

// Read reads the JSON of an earlier audit, to serve as a baseline.
func Read(r io.Reader) (*audit.Report, error) {
	return report.Saved[audit.Report]{
		Name: "an audit", Version: 1, HowToSave: "keywright audit --format json --fail-on never > baseline.json", Check: validate,
	}.Read(r)
}

// validate refuses what would let a finding through, or give a wrong date.
func validate(r *audit.Report) error {
	switch {
	case r.Engine == "" || r.Findings == nil:
		return errors.New("it lacks engine or findings, so it is not an audit")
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
