package report

import (
	"fmt"
	"math"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/report"
)

// copied shows what was taken from the user's table, so that they can check it.
func (c *Chapter) copied() report.Section {
	like := c.Like
	if like == nil {
		return report.Section{}
	}
	s := report.Section{
		Title: "The copy of " + like.Table,
		Intro: fmt.Sprintf("Its shape comes from a sample of %s rows, and every value is made up.", report.Count(float64(like.SampledRows))),
		Table: report.Table{Header: []string{"Column", "Type", "Values", "NULL", "Mean bytes"}, Labels: 3},
	}
	if like.Rows != nil && like.Bytes != nil {
		s.Intro += fmt.Sprintf(" The engine's statistics give the table itself about %s rows in %s.", report.Count(float64(*like.Rows)), report.Size(float64(*like.Bytes)))
	}
	for _, column := range like.Columns {
		s.Table.Rows = append(s.Table.Rows, []report.Cell{
			{Text: column.Name}, {Text: column.Type}, {Text: c.values(column)},
			{Text: report.Percent(column.NullShare)}, {Text: report.Tenths(report.Value(column.MeanBytes))},
		})
	}
	return s
}

func (c *Chapter) values(column results.LikeColumn) string {
	switch column.Values {
	case "key":
		if c.today() == "" {
			return "the key, added to the copy"
		}
		return "the key, today " + c.today()
	case "reference":
		return "the key of a recent row"
	case "scattered":
		return "distinct, in random order"
	case "pooled":
		return "one of " + report.Count(float64(column.Distinct)) + ", at any size of table"
	case "counting":
		return "counting up within each group"
	case "rising":
		text := "rising, " + report.Tenths(column.RowsPerValue) + " rows a value"
		if column.LateShare >= 0.01 {
			text += ", " + report.Percent(column.LateShare) + " late"
		}
		return text
	}
	return ""
}

// target returns a projection of the chapter, or nil if it has none.
func (c *Chapter) target() *results.Projection {
	for _, r := range c.Runs {
		if r.Projected != nil {
			return r.Projected
		}
	}
	return nil
}

func (c *Chapter) projection() report.Section {
	target := c.target()
	if target == nil {
		return report.Section{}
	}
	rows := report.Count(float64(target.Rows))
	chart := report.BarChart{Title: "Projected size at " + rows + " rows", Unit: report.Size}
	header := []string{"Size as measured", "Projected", "To auto-increment", "Saves against today", "Outgrows the cache at"}
	table := c.table(header, func(r, baseline *run) [][]report.Cell {
		p := r.Projected
		if p == nil {
			return nil
		}
		b := bar(r, float64(p.TotalBytes))
		b.Low, b.High = float64(p.TotalBytesLow), float64(p.TotalBytesHigh)
		chart.Add(c.heading(fleet{r}), b)
		ratio, outgrows := math.NaN(), "never"
		if baseline.Projected != nil {
			ratio = b.Value / float64(baseline.Projected.TotalBytes)
		}
		if p.OutgrowsCacheAtRows != nil {
			outgrows = roundRows(*p.OutgrowsCacheAtRows) + " rows"
		} else if c.CacheBytes == nil {
			outgrows = report.Missing
		}
		return [][]report.Cell{{
			{Text: report.Size(totalBytes(r))}, ranged(b.Value, b.Low, b.High), {Text: report.Times(ratio)}, c.saving(r), {Text: outgrows},
		}}
	})
	return report.Section{
		Title: "Projection to " + rows + " rows",
		Intro: "These are estimates. The method: " + target.Method + ". It assumes inserts only. " +
			"The last column is where the pages that inserts touch pass the size of the whole cache.",
		Bars: []report.BarChart{chart}, Table: table,
	}
}

func (c *Chapter) saving(r *run) report.Cell {
	switch saves := report.Value(r.Projected.SavesBytes); {
	case r.Key == c.today():
		return report.Cell{Text: "today's key"}
	case saves < 0:
		return report.Cell{Text: "costs " + report.Size(-saves)}
	default:
		return report.Cell{Text: report.Size(saves)}
	}
}

func (c *Chapter) projectedIndexes() report.Section {
	s := report.Section{Title: "Projection of each index", Intro: "Estimates, by the same method."}
	s.Table = c.table([]string{"Index", "Size as measured", "Projected"}, func(r, _ *run) (rows [][]report.Cell) {
		if r.Projected == nil || len(r.Projected.Indexes) != len(r.Indexes) {
			return nil
		}
		for i, p := range r.Projected.Indexes {
			rows = append(rows, []report.Cell{
				{Text: indexName(r.Indexes[i])}, {Text: report.Size(report.Value(r.Indexes[i].Bytes))},
				ranged(report.Value(p.Bytes), report.Value(p.BytesLow), report.Value(p.BytesHigh)),
			})
		}
		return rows
	})
	s.Table.Labels = 2
	return s
}

func ranged(bytes, low, high float64) report.Cell {
	cell := report.Cell{Text: report.Size(bytes)}
	if low < high {
		cell.Aside = report.Size(low) + " to " + report.Size(high)
	}
	return cell
}

// roundRows spells an estimate with two significant digits.
func roundRows(rows int64) string {
	unit := math.Pow(10, max(math.Floor(math.Log10(float64(rows)))-1, 0))
	return report.Count(math.Round(float64(rows)/unit) * unit)
}
