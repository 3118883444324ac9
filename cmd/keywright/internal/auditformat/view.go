package auditformat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/report"
	"github.com/keywright/keywright/internal/words"
)

// A view is a report that is being printed. It says what every format shows in the same way.
type view struct {
	*audit.Report
	onlySchema string // which names leave out; empty if there are several
}

func newView(result *audit.Report) view {
	r := view{Report: result}
	if len(r.Tables) > 0 && !slices.ContainsFunc(r.Tables, func(t audit.Table) bool { return t.Schema != r.Tables[0].Schema }) {
		r.onlySchema = r.Tables[0].Schema
	}
	return r
}

// name spells the name of a table, and of a column in it if that is not empty.
func (r view) name(schema, table, column string) string {
	if schema == r.onlySchema && table != "" {
		schema = ""
	}
	return joined(".", schema, table, column)
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// titles returns the names of the database and of its server.
func (r view) titles() (database, server string) {
	server = r.Engine
	if e := engine.Named(r.Engine); e != nil {
		server = e.Title
	}
	return cmp.Or(r.Database, server), joined(" ", server, r.Version)
}

var severities = []audit.Severity{audit.Error, audit.Warning, audit.Info}

func count[T any](all []T, counts func(T) bool) (n int) {
	for _, one := range all {
		if counts(one) {
			n++
		}
	}
	return n
}

func (r view) countOf(severity audit.Severity) int {
	return count(r.Findings, func(f audit.Finding) bool { return f.Severity == severity })
}

func isNew(f audit.Finding) bool { return f.New }

// counted spells "2 errors" and "2 info".
func counted(n int, severity audit.Severity) string {
	if severity == audit.Info {
		return words.Whole(n) + " info"
	}
	return words.Plural(n, string(severity))
}

func (r view) summary() string {
	all := func(severity audit.Severity) string { return counted(r.countOf(severity), severity) }
	text := fmt.Sprintf("%s, %s and %s in %s.", all(audit.Error), all(audit.Warning), all(audit.Info), words.Plural(len(r.Tables), "table"))
	switch {
	case len(r.Tables) == 0:
		return "There were no tables to audit."
	case len(r.Findings) == 0:
		text = "No findings in " + words.Plural(len(r.Tables), "table") + "."
	case r.BaselineAt != nil:
		text += fmt.Sprintf(" %s new since %s.", words.Plural(count(r.Findings, isNew), "finding"), r.BaselineAt.Format(time.DateOnly))
	}
	switch {
	case slices.ContainsFunc(r.NotChecked, func(n audit.NotChecked) bool { return n.Headroom }):
		text += " The headroom of some keys was not checked, so they could be about to run out."
	case len(r.NotChecked) > 0:
		text += " Some things were not checked, and may hide faults."
	}
	return text
}

// actions says what each rule asks of its reader.
var actions = map[string]string{
	"key-exhaustion":       "Give counters more room",
	"column-exhaustion":    "Widen nearly full columns",
	"narrow-reference":     "Widen narrow references",
	"mismatched-reference": "Match references to keys",
	"counter-behind":       "Move counters past their keys",
	"counter-on-snowflake": "Take counters off Snowflake keys",
	"foreign-layout":       "Match the layout to the keys",
	"text-uuid":            "Store UUIDs in 16 bytes",
	"random-key":           "Measure what random keys cost",
	"swapped-uuid":         "Put swapped UUIDs in order",
	"mixed-spelling":       "Spell UUIDs one way",
	"no-primary-key":       "Add primary keys",
	"split-registry":       "Use one registry",
}

// A task is the findings of one rule at one severity.
type task struct {
	Severity     audit.Severity
	Rule, Action string
	Findings     []audit.Finding
}

// tasks keeps the report's order, which is worst first, but puts what is new
// since the baseline first within each task.
func (r view) tasks() (tasks []task) {
	for _, f := range r.Findings {
		i := slices.IndexFunc(tasks, func(t task) bool { return t.Rule == f.Rule && t.Severity == f.Severity })
		if i < 0 {
			i, tasks = len(tasks), append(tasks, task{Severity: f.Severity, Rule: f.Rule, Action: cmp.Or(actions[f.Rule], f.Rule)})
		}
		tasks[i].Findings = append(tasks[i].Findings, f)
	}
	for _, t := range tasks {
		moveToFront(t.Findings, isNew)
	}
	return tasks
}

// moveToFront keeps the order within each of the two parts.
func moveToFront[T any](all []T, first func(T) bool) {
	place := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(all, func(a, b T) int { return place[first(a)] - place[first(b)] })
}

// A gap is one reason for which things were not checked.
type gap struct {
	Reason        string
	Tables, Rules []string
	Headroom      bool
}

// gaps gives each reason once, and first those that hide a key's headroom.
func (r view) gaps() (gaps []gap) {
	places := map[string]int{}
	for _, n := range r.NotChecked {
		if _, known := places[n.Reason]; !known {
			places[n.Reason], gaps = len(gaps), append(gaps, gap{Reason: n.Reason})
		}
		g := &gaps[places[n.Reason]]
		g.Tables, g.Rules = append(g.Tables, cmp.Or(r.name(n.Schema, n.Table, ""), "the database")), append(g.Rules, n.Rule)
		g.Headroom = g.Headroom || n.Headroom
	}
	distinct := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	for i, g := range gaps {
		gaps[i].Tables, gaps[i].Rules = distinct(g.Tables), distinct(g.Rules)
	}
	moveToFront(gaps, func(g gap) bool { return g.Headroom })
	return gaps
}

// optional spells a figure that may be unknown.
func optional[T int64 | float64 | time.Time](figure *T, spell func(T) string) report.Cell {
	if figure == nil {
		return report.Cell{Text: report.Missing}
	}
	return report.Cell{Text: spell(*figure)}
}

const keysIntro = "A ~ marks an estimate. Key bytes are those in rows, indexes and referring columns."

// keys has a row for each of the tables, in their order.
func (r view) keys(tables []audit.Table) report.Table {
	table := report.Table{Header: []string{"Table", "Key", "Kind", "Rows", "Used", "Key bytes", "Per day", "Runs out"}, Labels: 3}
	for _, t := range tables {
		rows := optional(t.Rows, words.Whole)
		if t.Rows != nil && !t.RowsExact {
			rows.Text = "~" + rows.Text
		}
		table.Rows = append(table.Rows, []report.Cell{
			{Text: r.name(t.Schema, t.Table, "")},
			{Text: cmp.Or(strings.Join(t.Key, ", "), "none")},
			{Text: t.Kind},
			rows,
			optional(t.Used, words.Share),
			optional(t.KeyBytes, func(bytes int64) string { return "~" + words.Bytes(bytes) }),
			optional(t.PerDay, report.Count),
			optional(t.RunsOutAt, func(at time.Time) string { return "~" + at.Format(time.DateOnly) }),
		})
	}
	table.DropMissing()
	return table
}
