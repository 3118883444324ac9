package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/report"
)

// writeCSV writes a line for each index of each run, as grown, after any churn
// or rebuild, and as projected. A figure that could not be measured is empty.
func writeCSV(w io.Writer, file *results.File) error {
	lines := [][]string{{
		"server", "engine", "version", "key", "rows", "writers", "replayed",
		"rows_per_sec", "rows_per_sec_min", "rows_per_sec_max", "pages_read", "log_bytes_per_row", "split_counter", "full_page_bytes",
		"state", "total_bytes", "index", "leaf_pages", "leaf_splits", "mid_tree_splits", "fill", "bytes",
	}}
	for _, r := range file.Runs {
		var least, most *float64
		if len(r.Rates) > 0 {
			least, most = new(slices.Min(r.Rates)), new(slices.Max(r.Rates))
		}
		add := func(state string, storage results.Storage) {
			for _, index := range storage.Indexes {
				lines = append(lines, []string{
					inert(r.Server), inert(r.Engine), inert(r.Version), inert(r.Key),
					strconv.Itoa(r.Rows), strconv.Itoa(r.Writers), strconv.FormatBool(r.Replay != nil),
					number(r.RowsPerSec), number(least), number(most),
					number(r.PagesRead), number(r.LogBytesPerRow), number(r.SplitCounter), number(r.FullPageBytes),
					state, number(storage.TotalBytes), inert(indexName(index)),
					number(index.LeafPages), number(index.LeafSplits), number(index.MidTreeSplits), number(index.Fill), number(index.Bytes),
				})
			}
		}
		add("grown", r.Storage)
		if r.Churn != nil {
			add("churned", r.Churn.Storage)
		}
		if r.Rebuilt != nil {
			add("rebuilt", r.Rebuilt.Storage)
		}
		if p := r.Projected; p != nil && len(p.Indexes) == len(r.Indexes) {
			// What was measured on the small table does not hold for the large one.
			r = results.Run{Server: r.Server, Engine: r.Engine, Version: r.Version, Key: r.Key, Rows: int(p.Rows), Writers: r.Writers, Replay: r.Replay, Storage: r.Storage}
			least, most = nil, nil
			add("projected", projectedStorage(r.Indexes, p))
		}
	}
	return csv.NewWriter(w).WriteAll(lines)
}

func projectedStorage(indexes []results.Index, p *results.Projection) results.Storage {
	storage := results.Storage{TotalBytes: &p.TotalBytes}
	for i, index := range indexes {
		storage.Indexes = append(storage.Indexes, results.Index{Name: indexName(index), Bytes: p.Indexes[i].Bytes})
	}
	return storage
}

func number[T int64 | float64](figure *T) string {
	if figure == nil {
		return ""
	}
	return strconv.FormatFloat(float64(*figure), 'f', -1, 64)
}

// inert keeps a spreadsheet from running text as a formula.
func inert(s string) string {
	s = strings.TrimSpace(report.Printable(s))
	if strings.IndexAny(s, "=+-@") == 0 {
		return "'" + s
	}
	return s
}
