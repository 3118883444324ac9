package report

import (
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/report"
)

// document lays out the results, with a chapter for each server.
func document(file *results.File) report.Document {
	d := report.Document{
		Kicker:  "Keywright benchmark",
		Title:   "Which primary key should I use here?",
		Command: file.Command,
		Footer:  "Keywright " + file.Keywright,
	}
	if !file.StartedAt.IsZero() {
		d.Kicker += " · " + file.StartedAt.Format("2 January 2006")
	}
	if file.Client != "" {
		d.Footer += " on " + file.Client
	}
	d.Footer += ". Every measured size comes from the engine's own statistics; a dash is a figure that could not be measured."
	for _, c := range outline(file) {
		d.Chapters = append(d.Chapters, report.Chapter{
			Title: c.Title, Subtitle: c.Name, Setup: c.Setup + ".",
			SummaryTitle: "Which key?", Summary: c.Verdict.Reasons,
			Sections: c.Sections, Notes: c.AllNotes, Details: c.details(),
		})
	}
	return d
}

func (c *Chapter) details() []report.Details {
	settings := map[string][]string{}
	for name, value := range c.Settings {
		settings[name] = []string{value}
	}
	var tables []string
	for _, r := range c.Runs {
		lines := []string{"-- " + r.Key + " " + r.Layout}
		for _, statement := range r.DDL {
			lines = append(lines, statement+";")
		}
		tables = append(tables, strings.Join(lines, "\n"))
	}
	return []report.Details{
		{Title: "Where each figure comes from", Terms: c.AllSources()},
		{Title: "Server settings", Terms: settings},
		{Title: "Tables", Code: tables},
	}
}
