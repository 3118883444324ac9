package report

import (
	"fmt"
	"slices"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/report"
)

// relative shows a figure with its ratio to the baseline's.
func relative(u report.Unit, x, baseline float64) report.Cell {
	if !report.Known(x / baseline) {
		return report.Cell{Text: u(x)}
	}
	return report.Cell{Text: u(x), Aside: report.Times(x / baseline)}
}

// spread shows a timing's median, with its range.
func spread(u report.Unit, s results.Samples) report.Cell {
	if !s.Repeated() {
		return report.Cell{Text: u(s.Median())}
	}
	return report.Cell{Text: u(s.Median()), Aside: u(slices.Min(s)) + "–" + u(slices.Max(s))}
}

// versus shows a ratio of timings. It says when that is a tie, and when the noise leaves it open.
func versus(r results.Ratio) report.Cell {
	cell := report.Cell{Text: report.Times(r.Value)}
	switch {
	case r.Tie():
		cell.Aside = "tie"
	case !r.Differs() && report.Known(r.High):
		cell.Aside = "inconclusive"
	}
	return cell
}

func engineName(id string) string {
	if e := engine.Named(id); e != nil {
		return e.Title
	}
	return id
}

// writers spells who wrote a run's rows.
func writers(run *results.Run) string {
	text := fmt.Sprint(run.Writers)
	if run.Replay != nil {
		text += " replayed"
	}
	if run.Writers == 1 {
		return text + " writer"
	}
	return text + " writers"
}
