package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/report"
)

type run = results.Run

func rates(r *run) results.Samples    { return r.Rates }
func serverNs(r *run) results.Samples { return r.ServerNs }
func totalBytes(r *run) float64       { return report.Value(r.TotalBytes) }
func primaryFill(r *run) float64      { return report.Value(r.Primary().Fill) }

func micros(ns float64) string { return report.Tenths(ns / 1000) }

// against compares a timing with auto-increment's, which does not tie with itself.
func against(r, baseline *run, timing func(*run) results.Samples) report.Cell {
	cell := versus(timing(r).Over(timing(baseline)))
	if r == baseline {
		cell.Aside = ""
	}
	return cell
}

func (c *Chapter) inserts() report.Section {
	s := report.Section{
		Title: "Inserts",
		Intro: "Timings are medians, with their range. Ratios are of geometric means, to auto-increment. " +
			"A ratio is a tie if its 90% confidence interval lies within 15% of 1, " +
			"and inconclusive if the interval is wider and includes 1; a higher --repeat narrows it.",
		Bars: []report.BarChart{
			c.timings("Rows a second", report.Count, rates),
			c.timings("Time in the server, µs a row", micros, serverNs),
		},
	}
	s.Table = c.table([]string{"Rows/s", "Speed", "Server µs/row", "Server time", "Client CPU µs/row", "Pages read"}, func(r, baseline *run) [][]report.Cell {
		return [][]report.Cell{{
			spread(report.Count, r.Rates),
			against(r, baseline, rates),
			spread(micros, r.ServerNs),
			against(r, baseline, serverNs),
			{Text: micros(report.Value(r.ClientCPUNsPerRow))},
			{Text: report.Count(report.Value(r.PagesRead))},
		}}
	})
	return s
}

func (c *Chapter) sizes() report.Section {
	log := "WAL B/row"
	if c.Engine == "mysql" || c.Engine == "mariadb" {
		log = "Redo B/row"
	}
	s := report.Section{
		Title: "Space and writes",
		Bars: []report.BarChart{
			c.byWriters("Size of the table and its indexes", report.Size, totalBytes),
			c.byWriters("Size on disk", report.Size, func(r *run) float64 { return report.Value(r.DiskBytes) }),
		},
		Table: c.table([]string{"Size", "On disk", log, "Full-page images", "Split counter"}, func(r, baseline *run) [][]report.Cell {
			return [][]report.Cell{{
				relative(report.Size, totalBytes(r), totalBytes(baseline)),
				relative(report.Size, report.Value(r.DiskBytes), report.Value(baseline.DiskBytes)),
				relative(report.Count, report.Value(r.LogBytesPerRow), report.Value(baseline.LogBytesPerRow)),
				relative(report.Size, report.Value(r.FullPageBytes), report.Value(baseline.FullPageBytes)),
				relative(report.Count, report.Value(r.SplitCounter), report.Value(baseline.SplitCounter)),
			}}
		}),
	}
	sources := c.AllSources()
	for _, size := range [][2]string{{"Size is ", "total_bytes"}, {"On disk is ", "disk_bytes"}} {
		if counts := sources[size[1]]; len(counts) > 0 {
			s.Intro += size[0] + strings.Join(counts, ", or ") + ". "
		}
	}
	s.Intro += "Ratios are to auto-increment."
	return s
}

func indexName(index results.Index) string {
	switch {
	case index.Primary:
		return "primary"
	case index.Scaled:
		return index.Like + " (scaled)"
	case index.Like != "":
		return index.Like
	case index.Column != "":
		return index.Column
	}
	return index.Name
}

func counterpart(index results.Index, in results.Storage) results.Index {
	if i := slices.IndexFunc(in.Indexes, func(x results.Index) bool { return indexName(x) == indexName(index) }); i >= 0 {
		return in.Indexes[i]
	}
	return results.Index{}
}

func (c *Chapter) indexes() report.Section {
	s := report.Section{
		Title: "Indexes",
		Intro: "An append at the right edge counts as a split too, so read splits beside fill.",
		Bars: []report.BarChart{
			c.byKey("Leaf splits of the primary key", report.Count, func(r *run) float64 { return report.Value(r.Primary().LeafSplits) }),
			c.byKey("Pages allocated to the primary key", report.Count, func(r *run) float64 { return report.Value(r.Primary().Pages) }),
			outOf(1, c.byKey("Leaf fill of the primary key", report.Percent, primaryFill)),
			c.indexSizes(),
		},
		Table: c.table([]string{"Index", "Leaf splits", "Mid-tree", "Pages allocated", "Leaf pages", "Fill", "Size"}, func(r, baseline *run) (rows [][]report.Cell) {
			for _, index := range r.Indexes {
				base := counterpart(index, baseline.Storage)
				rows = append(rows, []report.Cell{
					{Text: indexName(index)},
					relative(report.Count, report.Value(index.LeafSplits), report.Value(base.LeafSplits)),
					{Text: report.Count(report.Value(index.MidTreeSplits))},
					relative(report.Count, report.Value(index.Pages), report.Value(base.Pages)),
					relative(report.Count, report.Value(index.LeafPages), report.Value(base.LeafPages)),
					relative(report.Percent, report.Value(index.Fill), report.Value(base.Fill)),
					relative(report.Size, report.Value(index.Bytes), report.Value(base.Bytes)),
				})
			}
			return rows
		}),
	}
	s.Table.Labels = 2
	if c.Engine == "postgres" {
		s.Intro += " PostgreSQL's secondary indexes do not hold the primary key, so only one on a foreign key shows the key's width."
	} else {
		s.Intro += " The primary key's leaves hold the rows, and every secondary index holds a copy of the key."
	}
	if c.Like == nil {
		s.Intro += " parent_id is a foreign key of the primary key's type."
	}
	if counts := c.AllSources()["bytes"]; len(counts) > 0 {
		s.Intro += " Size is " + strings.TrimPrefix(counts[0], "derived: ") + "."
	}
	return s
}

func (c *Chapter) writers() report.Section {
	busiest := c.busiest()[0]
	if busiest.Writers == 1 {
		return report.Section{}
	}
	s := report.Section{
		Title: "Writers",
		Intro: "Each writer has a connection of its own, and with Snowflakes a leased node.",
		Bars:  []report.BarChart{outOf(1, c.byWriters("Leaf fill of the primary key, by writers", report.Percent, primaryFill))},
		Table: report.Table{Header: []string{"Primary key's fill"}, Labels: 1},
	}
	if busiest.Replay != nil {
		s.Intro = "Replayed: one connection inserted the rows in the order in which a fleet's would arrive, so only the storage is the fleet's. " +
			"Each row has a delay of its own, as through a pool of connections, so one writer's rows overtake each other too."
	}
	for _, f := range c.fleets {
		s.Table.Header = append(s.Table.Header, writers(f[0]))
	}
	for _, r := range c.busiest() {
		row := []report.Cell{{Text: r.Key}}
		for _, f := range c.fleets {
			row = append(row, report.Cell{Text: report.Percent(primaryFill(f.key(r.Key)))})
		}
		s.Table.Rows = append(s.Table.Rows, row)
	}
	return s
}

// p99 returns a step's p99 latency, unless too few batches lie behind it. Older
// results have one for every step, and do not record the batches.
func p99(r *run, i int) float64 {
	step := r.Growth[i]
	if cmp.Or(step.Batches, r.Rows/len(r.Growth)/max(r.Batch, 1)) < results.BatchesForP99 {
		return math.NaN()
	}
	return report.Value(step.P99Ms)
}

func (c *Chapter) growth() report.Section {
	s := report.Section{
		Title: "Growth",
		Intro: "The first step of each table's growth, and the last. Latencies are those of one batch.",
		Table: c.table([]string{"Rows/s", "p50 ms", "p99 ms", "Pages read", "Size / cache"}, func(r, _ *run) [][]report.Cell {
			if len(r.Growth) < 2 {
				return nil
			}
			first, last := r.Growth[0], r.Growth[len(r.Growth)-1]
			change := func(u report.Unit, from, to float64) report.Cell {
				if !report.Known(from + to) {
					return report.Cell{Text: report.Missing}
				}
				return report.Cell{Text: u(from) + " → " + u(to)}
			}
			return [][]report.Cell{{
				change(report.Count, first.RowsPerSec, last.RowsPerSec),
				change(report.Digits, first.P50Ms, last.P50Ms),
				change(report.Digits, p99(r, 0), p99(r, len(r.Growth)-1)),
				change(report.Count, report.Value(first.PagesRead), report.Value(last.PagesRead)),
				{Text: report.Times(totalBytes(r) / report.Value(c.CacheBytes))},
			}}
		}),
	}
	s.Lines = []report.LineChart{
		c.overGrowth("Rows a second as the table grows", func(r *run, i int) float64 { return r.Growth[i].RowsPerSec }),
		c.overGrowth("Pages read in each step", func(r *run, i int) float64 { return report.Value(r.Growth[i].PagesRead) }),
		c.overGrowth("Median latency of a batch, ms", func(r *run, i int) float64 { return r.Growth[i].P50Ms }),
		c.overGrowth("p99 latency of a batch, ms", p99),
	}
	return s
}
