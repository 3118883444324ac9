package results

import (
	"errors"
	"fmt"
	"io"

	"github.com/keywright/keywright/internal/tools/report"
)

// Read parses a saved file.
func Read(r io.Reader) (*File, error) {
	return report.Saved[File]{
		Name: "a results file", Version: FormatVersion, HowToSave: "keywright bench --format json > results.json", Check: (*File).complete,
	}.Read(r)
}

// complete checks the runs, and fills in what a file with nothing but runs
// leaves implied.
func (f *File) complete() error {
	if len(f.Runs) == 0 {
		return errors.New("there are no runs")
	}
	listed := map[string]bool{}
	for _, server := range f.Servers {
		listed[server.Name] = true
	}
	bare := len(f.Servers) == 0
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
		if !listed[run.Server] && !bare {
			return fmt.Errorf("run %d is on the server %.80q, which is not among the servers", i+1, run.Server)
		}
		if !listed[run.Server] {
			listed[run.Server] = true
			f.Servers = append(f.Servers, Server{Name: run.Server, Engine: run.Engine, Version: run.Version, Evidence: NewEvidence()})
		}
		if len(run.Rates) == 0 && run.RowsPerSec != nil {
			run.Rates = Samples{*run.RowsPerSec}
		}
	}
	return nil
}
