package report

import (
	"slices"

	"github.com/keywright/keywright/benchmarks/internal/results"
)

type run = results.Run

func rate(r *run) float64        { return r.Rates.Median() }
func totalBytes(r *run) float64  { return value(r.TotalBytes) }
func primaryFill(r *run) float64 { return value(r.Primary().Fill) }

// against compares a timing with auto-increment's, which does not tie with itself.
func against(r, baseline *run, timing func(*run) results.Samples) Cell {
	cell := versus(timing(r), timing(baseline))
	if r == baseline {
		cell.Aside = ""
	}
	return cell
}

func (c *Chapter) inserts() Section {
	log := "WAL B/row"
	if c.Engine == "mysql" || c.Engine == "mariadb" {
		log = "Redo B/row"
	}
	return Section{
		Title: "Inserts",
		Intro: "Timings are medians, with their range. Ratios are to auto-increment. Ranges that overlap, or medians within 5%, are a tie.",
		Bars: []BarChart{
			c.rates(),
			c.byWriters("Size of the table and its indexes", size, totalBytes),
		},
		Table: c.table([]string{"Rows/s", "Speed", "Size", "Pages read", log, "Full-page images", "Split counter"}, func(r, baseline *run) [][]Cell {
			return [][]Cell{{
				spread(count, r.Rates),
				against(r, baseline, func(r *run) results.Samples { return r.Rates }),
				relative(size, totalBytes(r), totalBytes(baseline)),
				{Text: count.of(value(r.PagesRead))},
				relative(count, value(r.LogBytesPerRow), value(baseline.LogBytesPerRow)),
				relative(size, value(r.FullPageBytes), value(baseline.FullPageBytes)),
				relative(count, value(r.SplitCounter), value(baseline.SplitCounter)),
			}}
		}),
	}
}

func indexName(index results.Index) string {
	switch {
	case index.Primary:
		return "primary"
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

func (c *Chapter) indexes() Section {
	s := Section{
		Title: "Indexes",
		Intro: "An append at the right edge counts as a split too, so read splits beside fill. parent_id is a foreign key of the primary key's type.",
		Bars: []BarChart{
			c.byKey("Leaf splits of the primary key", count, func(r *run) float64 { return value(r.Primary().LeafSplits) }),
			c.byKey("Pages allocated to the primary key", count, func(r *run) float64 { return value(r.Primary().Pages) }),
			c.byKey("Leaf fill of the primary key", percent, primaryFill).upTo(1),
			c.indexSizes(),
		},
		Table: c.table([]string{"Index", "Leaf splits", "Mid-tree", "Pages allocated", "Leaf pages", "Fill", "Size"}, func(r, baseline *run) (rows [][]Cell) {
			for _, index := range r.Indexes {
				base := counterpart(index, baseline.Storage)
				rows = append(rows, []Cell{
					{Text: indexName(index)},
					relative(count, value(index.LeafSplits), value(base.LeafSplits)),
					{Text: count.of(value(index.MidTreeSplits))},
					relative(count, value(index.Pages), value(base.Pages)),
					relative(count, value(index.LeafPages), value(base.LeafPages)),
					relative(percent, value(index.Fill), value(base.Fill)),
					relative(size, value(index.Bytes), value(base.Bytes)),
				})
			}
			return rows
		}),
	}
	s.Table.Labels = 2
	if c.Engine == "postgres" {
		s.Intro += " PostgreSQL's secondary indexes do not hold the primary key, so only that one shows the key's width."
	} else {
		s.Intro += " The primary key's leaves hold the rows, and every secondary index holds a copy of the key."
	}
	return s
}

func (c *Chapter) writers() Section {
	busiest := c.busiest()[0]
	if busiest.Writers == 1 {
		return Section{}
	}
	s := Section{
		Title: "Writers",
		Intro: "Each writer has a connection of its own, and with Snowflakes a leased node.",
		Bars:  []BarChart{c.byWriters("Leaf fill of the primary key, by writers", percent, primaryFill).upTo(1)},
		Table: Table{Header: []string{"Primary key's fill"}, Labels: 1},
	}
	if busiest.Replay != nil {
		s.Intro = "Replayed: one connection inserted the rows in the order in which a fleet's would arrive, so only the storage is the fleet's. " +
			"Each row has a delay of its own, as through a pool of connections, so one writer's rows overtake each other too."
	}
	for _, f := range c.fleets {
		s.Table.Header = append(s.Table.Header, writers(f[0]))
	}
	for _, r := range c.busiest() {
		row := []Cell{{Text: r.Key}}
		for _, f := range c.fleets {
			row = append(row, Cell{Text: percent.of(primaryFill(f.key(r.Key)))})
		}
		s.Table.Rows = append(s.Table.Rows, row)
	}
	return s
}

func (c *Chapter) growth() Section {
	s := Section{
		Title: "Growth",
		Intro: "The first step of each table's growth, and the last. Latencies are those of one batch.",
		Table: c.table([]string{"Rows/s", "p50 ms", "p99 ms", "Pages read", "Size / cache"}, func(r, _ *run) [][]Cell {
			if len(r.Growth) < 2 {
				return nil
			}
			first, last := r.Growth[0], r.Growth[len(r.Growth)-1]
			change := func(u unit, from, to float64) Cell {
				if !known(from + to) {
					return Cell{Text: missing}
				}
				return Cell{Text: u(from) + " → " + u(to)}
			}
			return [][]Cell{{
				change(count, first.RowsPerSec, last.RowsPerSec),
				change(millis, first.P50Ms, last.P50Ms),
				change(millis, first.P99Ms, last.P99Ms),
				change(count, value(first.PagesRead), value(last.PagesRead)),
				{Text: times.of(totalBytes(r) / value(c.CacheBytes))},
			}}
		}),
	}
	s.Lines = []LineChart{
		c.overGrowth("Rows a second as the table grows", func(s results.Step) float64 { return s.RowsPerSec }),
		c.overGrowth("Pages read in each step", func(s results.Step) float64 { return value(s.PagesRead) }),
		c.overGrowth("Median latency of a batch, ms", func(s results.Step) float64 { return s.P50Ms }),
		c.overGrowth("p99 latency of a batch, ms", func(s results.Step) float64 { return s.P99Ms }),
	}
	return s
}
