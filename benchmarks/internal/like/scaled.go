package like

import (
	"fmt"
	"slices"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/tools/report"
	"github.com/keywright/keywright/internal/words"
)

// Forgo records that the copy cannot have one of the table's indexes, and
// returns a note that says so. The size of a GIN index, for one, depends on the
// words and elements inside the values, which made-up rows do not have. If the
// engine gives the size of the real index, AddScaled counts that in its place.
func (s *Source) Forgo(name, why string) string {
	index := s.table.Indexes[slices.IndexFunc(s.table.Indexes, func(index *schema.Index) bool {
		return index.Name == name || index.Primary && name == formerKey
	})]
	if !index.Bytes.Known || s.rows() == 0 {
		return fmt.Sprintf("The index %s is left out, because %s, and the engine's statistics do not give its size for each row.", name, why)
	}
	s.forgone = append(s.forgone, index)
	return fmt.Sprintf("The index %s is not built, because %s. Its size is an estimate: that of the real one, %s for %s rows with any bloat, "+
		"scaled by the rows and the same for every key. Timings, log volume and the cache leave it out.",
		name, why, report.Size(float64(index.Bytes.Value)), words.Whole(s.rows()))
}

// rows returns the table's number of rows, or 0 if nothing tells it.
func (s *Source) rows() int64 {
	switch {
	case s.whole:
		return int64(s.sampled)
	case s.table.Rows.Value < sampleRows: // the statistics are missing or stale
		return 0
	}
	return s.table.Rows.Value
}

// AddScaled adds the indexes that the copy had to forgo to every size of a run.
func (s *Source) AddScaled(run *results.Run) {
	for _, index := range s.forgone {
		at := func(rows int64) int64 { return int64(float64(index.Bytes.Value) * float64(rows) / float64(s.rows())) }
		bytes := at(int64(run.Rows))
		scaled := results.Index{Name: index.Name, Like: index.Name, Column: shape.Index{Parts: index.Parts}.Columns(), Bytes: &bytes, Scaled: true}
		run.Add(scaled)
		if run.Rebuilt != nil {
			run.Rebuilt.Add(scaled)
		}
		if run.Projected != nil {
			run.Projected.Add(index.Name, at(run.Projected.Rows))
		}
		run.Sources["scaled"] = "derived: the size of the table's own index x the copy's rows / the table's rows; part of total_bytes and disk_bytes"
	}
}
