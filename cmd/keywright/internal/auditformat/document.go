package auditformat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/report"
)

var colours = map[audit.Severity]report.Colour{audit.Error: report.Red, audit.Warning: report.Orange, audit.Info: report.Blue}

// document lays the report out. The page has room for more than a terminal, and
// is read from the top, so it has the findings before the inventory.
func (r view) document(page bool) report.Document {
	title := r.Engine
	if e := engine.Named(r.Engine); e != nil {
		title = e.Title
	}
	name := r.namer()
	chapter := report.Chapter{
		Title:        cmp.Or(r.Database, title),
		Subtitle:     strings.TrimSpace(title + " " + r.Version),
		SummaryTitle: "Summary",
		Summary:      []string{r.summary()},
		Sections:     []report.Section{r.keysSection(name), r.findingsSection(name), r.notCheckedSection(name)},
	}
	if page {
		chapter.Setup = "audited on " + r.TakenAt.Format("2006-01-02 at 15:04 MST") + "."
		chapter.Sections = []report.Section{
			r.headroomSection(name), r.findingsSection(name), r.notCheckedSection(name), r.keysSection(name), r.referencesSection(name),
		}
	}
	chapter.Sections = slices.DeleteFunc(chapter.Sections, func(s report.Section) bool {
		return len(s.Table.Rows)+len(s.Items)+len(s.Bars) == 0
	})
	return report.Document{
		Kicker:   "Keywright audit",
		Title:    "What is wrong with the keys",
		Chapters: []report.Chapter{chapter},
		Footer:   "No row's value is on this page, apart from the position of a counter.",
	}
}

// A namer spells the name of a table, and of a column in it if that is not empty.
type namer func(schema, table, column string) string

// namer leaves the schema out if all tables are in one.
func (r view) namer() namer {
	usual := ""
	if len(r.Tables) > 0 && !slices.ContainsFunc(r.Tables, func(t audit.Table) bool { return t.Schema != r.Tables[0].Schema }) {
		usual = r.Tables[0].Schema
	}
	return func(schema, table, column string) string {
		if schema == usual && table != "" {
			schema = ""
		}
		return strings.Join(slices.DeleteFunc([]string{schema, table, column}, func(part string) bool { return part == "" }), ".")
	}
}

func (r view) countOf(severity audit.Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

func (r view) summary() string {
	text := fmt.Sprintf("%s, %s and %d info in %s.",
		report.Plural(r.countOf(audit.Error), "error"), report.Plural(r.countOf(audit.Warning), "warning"), r.countOf(audit.Info), report.Plural(len(r.Tables), "table"))
	switch {
	case len(r.Tables) == 0:
		return "There were no tables to audit."
	case len(r.Findings) == 0:
		text = "No findings in " + report.Plural(len(r.Tables), "table") + "."
	case r.BaselineAt != nil:
		fresh := slices.DeleteFunc(slices.Clone(r.Findings), func(f audit.Finding) bool { return !f.New })
		text += fmt.Sprintf(" %s new since %s.", report.Plural(len(fresh), "finding"), r.BaselineAt.Format(time.DateOnly))
	}
	if len(r.NotChecked) > 0 {
		text += " Some things were not checked, and may hide faults."
	}
	return text
}

// optional spells a figure that may be unknown.
func optional[T int64 | float64 | time.Time](figure *T, spell func(T) string) report.Cell {
	if figure == nil {
		return report.Cell{Text: report.Missing}
	}
	return report.Cell{Text: spell(*figure)}
}

func (r view) keysSection(name namer) report.Section {
	table := report.Table{Header: []string{"Table", "Key", "Kind", "Rows", "Used", "Key bytes", "Per day", "Runs out"}, Labels: 3}
	for _, t := range r.Tables {
		rows := optional(t.Rows, report.Whole)
		if t.Rows != nil && !t.RowsExact {
			rows.Text = "~" + rows.Text
		}
		table.Rows = append(table.Rows, []report.Cell{
			{Text: name(t.Schema, t.Table, "")},
			{Text: cmp.Or(strings.Join(t.Key, ", "), report.Missing)},
			{Text: t.Kind},
			rows,
			optional(t.Used, report.Share),
			optional(t.KeyBytes, func(bytes int64) string { return "~" + report.Bytes(bytes) }),
			optional(t.PerDay, report.Count),
			optional(t.RunsOutAt, func(at time.Time) string { return "~" + at.Format(time.DateOnly) }),
		})
	}
	table.DropMissing()
	return report.Section{Title: "Keys", Intro: "A ~ marks an estimate. Key bytes are those in rows, indexes and referring columns.", Table: table}
}

func (r view) findingsSection(name namer) report.Section {
	section := report.Section{Title: "Findings"}
	for _, f := range r.Findings {
		title := f.Rule + " on " + name(f.Schema, f.Table, f.Column)
		if f.New {
			title += " (new)"
		}
		section.Items = append(section.Items, report.Item{Tag: string(f.Severity), Colour: colours[f.Severity], Title: title, Text: f.Message, Code: f.Remedy})
	}
	return section
}

// notCheckedSection gives each reason once, with the tables and rules that it concerns.
func (r view) notCheckedSection(name namer) report.Section {
	var reasons []string
	tables, ruleNames := map[string][]string{}, map[string][]string{}
	for _, n := range r.NotChecked {
		if tables[n.Reason] == nil {
			reasons = append(reasons, n.Reason)
		}
		tables[n.Reason] = append(tables[n.Reason], cmp.Or(name(n.Schema, n.Table, ""), "the database"))
		ruleNames[n.Reason] = append(ruleNames[n.Reason], n.Rule)
	}
	distinct := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	section := report.Section{Title: "Not checked"}
	for _, reason := range reasons {
		section.Items = append(section.Items, report.Item{
			Title: report.List(distinct(tables[reason]), 8),
			Text:  fmt.Sprintf("Reason: %s. Affects: %s.", reason, strings.Join(distinct(ruleNames[reason]), ", ")),
		})
	}
	return section
}

// headroomSection draws the fullest counters, each with the columns that are too narrow for it.
func (r view) headroomSection(name namer) report.Section {
	const most = 25
	var bars []report.Bar
	add := func(label string, used *float64, colour report.Colour) {
		if used != nil && !slices.ContainsFunc(bars, func(b report.Bar) bool { return b.Label == label }) {
			bars = append(bars, report.Bar{Label: label, Value: *used, Colour: colour})
		}
	}
	for _, f := range r.Findings {
		add(name(f.Schema, f.Table, f.Column), f.Used, colours[f.Severity])
	}
	for _, t := range r.Tables {
		if t.Counter != nil {
			add(name(t.Schema, t.Table, t.Counter.Column), t.Used, report.Green)
		}
	}
	slices.SortStableFunc(bars, func(a, b report.Bar) int { return cmp.Compare(b.Value, a.Value) })

	section := report.Section{Title: "Headroom", Intro: "Each counter, and each column that is too narrow for the counter that it refers to. Inserts fail at 100%."}
	if len(bars) > most {
		section.Intro += fmt.Sprintf(" These are the fullest %d of %s.", most, report.Whole(len(bars)))
	}
	if len(bars) > 0 {
		section.Bars = []report.BarChart{{Title: "Range used", Unit: report.Share, Full: 1, Groups: []report.BarGroup{{Bars: bars[:min(len(bars), most)]}}}}
	}
	return section
}

func (r view) referencesSection(name namer) report.Section {
	table := report.Table{Header: []string{"Key", "Referred to by", "Tied by", "Findings on the reference"}, Labels: 4}
	ruleNames := map[string][]string{}
	for _, f := range r.Findings {
		column := name(f.Schema, f.Table, f.Column)
		ruleNames[column] = append(ruleNames[column], f.Rule)
	}
	for _, t := range r.Tables {
		key := report.Cell{Text: name(t.Schema, t.Table, strings.Join(t.Key, ", ")), Aside: t.Type}
		for _, ref := range t.References {
			column, tie := name(ref.Schema, ref.Table, ref.Column), "a foreign key"
			if ref.Inferred {
				tie = "its name (inferred)"
			}
			table.Rows = append(table.Rows, []report.Cell{key, {Text: column, Aside: ref.Type}, {Text: tie}, {Text: strings.Join(ruleNames[column], ", ")}})
			key = report.Cell{}
		}
	}
	return report.Section{Title: "References", Intro: "Each key, with the columns that hold its values.", Table: table}
}
