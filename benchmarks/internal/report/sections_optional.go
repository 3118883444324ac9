package report

import (
	"fmt"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/report"
)

func (c *Chapter) fillByRate() report.Section {
	chart := report.LineChart{Title: c.titled("Leaf fill of the primary key, %"), XLabel: "rows a second, of all writers together", LogX: true}
	table := c.table([]string{"Rows a second", "Fill"}, func(r, _ *run) (rows [][]report.Cell) {
		line := report.Line{Label: r.Key, Colour: colours[r.Key]}
		for _, point := range r.FillByRate {
			line.Points = append(line.Points, report.Point{X: float64(point.RowsPerSec), Y: 100 * point.Fill})
			rows = append(rows, []report.Cell{{Text: report.Count(float64(point.RowsPerSec))}, {Text: report.Percent(point.Fill)}})
		}
		chart.Add(line)
		return rows
	})
	return report.Section{
		Title: "Fill against rate",
		Intro: "The same fleet, replayed at slower rates on shorter tables. The faster rows are made, the more of them overtake each other.",
		Lines: []report.LineChart{chart}, Table: table,
	}
}

func (c *Chapter) reads() report.Section {
	queries := []func(*results.Reads) results.Samples{
		func(r *results.Reads) results.Samples { return r.ByKeyMs },
		func(r *results.Reads) results.Samples { return r.NewestMs },
		func(r *results.Reads) results.Samples { return r.SecondaryMs },
		func(r *results.Reads) results.Samples { return r.ScanMs },
	}
	return report.Section{
		Title: "Reads",
		Intro: "Milliseconds for one query. Where the key does not sort by time, the newest rows are found through created_at.",
		Table: c.table([]string{"By key", "", "Newest 100", "", "One account", "", "Full scan", ""}, func(r, baseline *run) [][]report.Cell {
			if r.Reads == nil {
				return nil
			}
			var row []report.Cell
			for _, query := range queries {
				row = append(row, spread(report.Digits, query(r.Reads)), against(r, baseline, func(r *run) results.Samples {
					if r.Reads == nil {
						return nil
					}
					return query(r.Reads)
				}))
			}
			return [][]report.Cell{row}
		}),
	}
}

func (c *Chapter) churn() report.Section {
	s := report.Section{Title: "Churn"}
	s.Table = c.table([]string{"Primary key's fill", "Size", "Scan before, ms", "Scan after, ms", "Change"}, func(r, _ *run) [][]report.Cell {
		churn := r.Churn
		if churn == nil {
			return nil
		}
		s.Intro = fmt.Sprintf("After %s rows were deleted and as many inserted, in rounds of about a fifth. Ratios are to the same table before.",
			report.Count(float64(churn.RowsReplaced)))
		return [][]report.Cell{{
			relative(report.Percent, report.Value(churn.Primary().Fill), primaryFill(r)),
			relative(report.Size, report.Value(churn.TotalBytes), totalBytes(r)),
			spread(report.Digits, churn.ScanBeforeMs), spread(report.Digits, churn.ScanAfterMs), versus(churn.ScanAfterMs.Over(churn.ScanBeforeMs)),
		}}
	})
	return s
}

func (c *Chapter) rebuilt() report.Section {
	s := report.Section{
		Title: "Rebuilt",
		Intro: "An index that fills at random splits in waves, so its size as grown swings with the number of rows; rebuilt, it shows the key's width alone. " +
			"A further index on a similar column costs as many bytes a row.",
		Table: c.table([]string{"Index", "As grown", "Rebuilt", "B/row"}, func(r, baseline *run) (rows [][]report.Cell) {
			if r.Rebuilt == nil {
				return nil
			}
			var base results.Storage
			if baseline.Rebuilt != nil {
				base = baseline.Rebuilt.Storage
			}
			for _, index := range r.Rebuilt.Indexes {
				rows = append(rows, []report.Cell{
					{Text: indexName(index)},
					relative(report.Size, report.Value(counterpart(index, r.Storage).Bytes), report.Value(counterpart(index, baseline.Storage).Bytes)),
					relative(report.Size, report.Value(index.Bytes), report.Value(counterpart(index, base).Bytes)),
					{Text: report.Tenths(report.Value(index.Bytes) / float64(r.Rows))},
				})
			}
			return rows
		}),
	}
	s.Table.Labels = 2
	return s
}

func (c *Chapter) lock() report.Section {
	lock := c.Lock
	if lock == nil {
		return report.Section{}
	}
	s := report.Section{
		Title: "The auto-increment lock",
		Intro: "The longest wait of a single insert beside a bulk insert of one second, and the numbers that a statement uses up without storing them. " +
			"Keys made in the application are not consecutive to begin with.",
		Table: report.Table{Header: []string{"Key", "Column", "Stall, ms", "Gap: rollback of 3", "Bulk insert of 10", "Ignored duplicate"}, Labels: 2},
	}
	if lock.Mode != "" {
		s.Title += ", mode " + lock.Mode
	}
	for _, stall := range lock.Stalls {
		row := []report.Cell{{Text: stall.Key}, {Text: "plain"}, spread(report.Digits, stall.Ms), {}, {}, {}}
		if stall.AutoIncrement {
			row[1].Text = "auto-increment"
		}
		if stall.Key == "autoinc" {
			row[3].Text, row[4].Text, row[5].Text = fmt.Sprint(lock.RollbackGap), fmt.Sprint(lock.BulkGap), fmt.Sprint(lock.DuplicateGap)
		}
		s.Table.Rows = append(s.Table.Rows, row)
	}
	return s
}
