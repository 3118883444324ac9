package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/report"
)

// A Chapter is all that is said about one server.
type Chapter struct {
	results.Server
	Title, Setup string
	Verdict      results.Verdict // from the figures, whatever a saved file says
	Sections     []report.Section
	AllNotes     []string
	Runs         []*results.Run

	fleets []fleet
}

// A fleet is the runs that had the same number of writers, and so compare.
type fleet []*results.Run

// key returns the run of one key, or an empty run whose figures are all missing.
func (f fleet) key(name string) *results.Run {
	if i := slices.IndexFunc(f, func(r *results.Run) bool { return r.Key == name }); i >= 0 {
		return f[i]
	}
	return &results.Run{}
}

func (f fleet) baseline() *results.Run { return f.key("autoinc") }

func outline(file *results.File) (chapters []*Chapter) {
	for _, server := range file.Servers {
		c := &Chapter{Server: server, Title: engineName(server.Engine) + " " + server.Version}
		for i := range file.Runs {
			if run := &file.Runs[i]; run.Server == server.Name {
				c.add(run)
			}
		}
		if len(c.Runs) == 0 {
			continue
		}
		c.Setup, c.Verdict, c.AllNotes = c.setup(), c.verdict(), c.notes()
		for _, section := range []report.Section{
			c.copied(), c.projection(), c.projectedIndexes(), c.inserts(), c.sizes(), c.indexes(),
			c.writers(), c.fillByRate(), c.growth(), c.reads(), c.churn(), c.rebuilt(), c.lock(),
		} {
			if len(section.Table.Rows) > 0 {
				c.Sections = append(c.Sections, section)
			}
		}
		chapters = append(chapters, c)
	}
	return chapters
}

func (c *Chapter) add(run *results.Run) {
	c.Runs = append(c.Runs, run)
	i, found := slices.BinarySearchFunc(c.fleets, run.Writers, func(f fleet, writers int) int { return f[0].Writers - writers })
	if !found {
		c.fleets = slices.Insert(c.fleets, i, nil)
	}
	c.fleets[i] = append(c.fleets[i], run)
}

// busiest returns the fleet with the most writers.
func (c *Chapter) busiest() fleet { return c.fleets[len(c.fleets)-1] }

func (c *Chapter) setup() string {
	run := c.Runs[0]
	parts := []string{report.Count(float64(run.Rows)) + " rows"}
	if run.Batch > 0 {
		parts[0] += " in batches of " + report.Count(float64(run.Batch))
	}
	fewer := ""
	for _, f := range c.fleets[:len(c.fleets)-1] {
		fewer += fmt.Sprint(f[0].Writers, " / ")
	}
	parts = append(parts, fewer+writers(c.busiest()[0]))
	if r := run.Replay; r != nil {
		parts[1] += fmt.Sprintf(" (%s rows/s, skew ±%g ms, mean delay %g ms)", report.Count(float64(r.RowsPerSec)), r.SkewMs, r.DelayMs)
	}
	least, most := len(run.Rates), 0
	for _, r := range c.Runs {
		least, most = min(least, len(r.Rates)), max(most, len(r.Rates))
	}
	switch {
	case most > least:
		parts = append(parts, fmt.Sprintf("%d repetitions and up to %d for the closest keys", least, most))
	case most > 1:
		parts = append(parts, fmt.Sprint(most, " repetitions"))
	}
	if c.CacheBytes != nil {
		parts = append(parts, report.Size(report.Value(c.CacheBytes))+" of cache")
	}
	return strings.Join(parts, ", ")
}

// notes says each note once, and names the runs unless it holds for all.
func (c *Chapter) notes() []string {
	var order []string
	about := map[string][]string{}
	for _, run := range c.Runs {
		for _, note := range run.Notes {
			if about[note] == nil {
				order = append(order, note)
			}
			about[note] = append(about[note], c.label(run))
		}
	}
	notes := slices.Clone(c.Notes)
	for _, note := range order {
		if len(about[note]) < len(c.Runs) {
			note = strings.Join(about[note], "; ") + ": " + note
		}
		notes = append(notes, note)
	}
	for _, run := range c.Runs {
		if run.Kept {
			notes = append(notes, "Kept, for you to drop: "+run.Table)
		}
	}
	return notes
}

func (c *Chapter) label(run *results.Run) string {
	if len(c.fleets) > 1 {
		return run.Key + ", " + writers(run)
	}
	return run.Key
}

// AllSources gathers where each figure came from.
func (c *Chapter) AllSources() map[string][]string {
	all := map[string][]string{}
	add := func(sources map[string]string) {
		for figure, source := range sources {
			if !slices.Contains(all[figure], source) {
				all[figure] = append(all[figure], source)
			}
		}
	}
	add(c.Sources)
	for _, run := range c.Runs {
		add(run.Sources)
	}
	return all
}

// table builds a table with the rows that each run gives, and leaves out the
// columns in which nothing could be measured.
func (c *Chapter) table(header []string, rows func(run, baseline *results.Run) [][]report.Cell) report.Table {
	t := report.Table{Header: append([]string{"Key"}, header...), Labels: 1}
	for _, f := range c.fleets {
		for _, run := range f {
			label := c.label(run)
			for _, row := range rows(run, f.baseline()) {
				t.Rows, label = append(t.Rows, append([]report.Cell{{Text: label}}, row...)), ""
			}
		}
	}
	t.DropMissing()
	return t
}
