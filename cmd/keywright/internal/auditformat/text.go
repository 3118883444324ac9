package auditformat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/tools/report"
	"github.com/keywright/keywright/internal/words"
)

// A small report is printed whole. A larger one is cut to a screen or two,
// unless the reader asks for all of it.
const (
	fewFindings   = 3  // need no overview
	wholeFindings = 25 // are all spelled out
	wholeTables   = 50 // are all listed
	wholeGaps     = 5  // reasons for not checking

	worstFindings = 6  // are spelled out in a report that is cut
	worstScript   = 10 // lines of a remedy in such a report
)

// document lays the report out for a terminal or Markdown.
func (r view) document(whole bool) report.Document {
	chapter := report.Chapter{Setup: r.summary()}
	chapter.Title, chapter.Subtitle = r.titles()
	var leftOut []string
	tasks, gaps := r.tasks(), r.gaps()

	if len(r.Findings) > fewFindings {
		chapter.Sections = append(chapter.Sections, r.overview(tasks))
	}
	if cut := !whole && len(r.Findings) > wholeFindings; cut {
		chapter.Sections = append(chapter.Sections, r.spelledOut("The worst findings", worst(tasks), true))
		leftOut = append(leftOut, words.Plural(len(r.Findings)-worstFindings, "more finding"))
	} else {
		chapter.Sections = append(chapter.Sections, r.spelledOut("Findings", r.Findings, false))
	}
	if !whole && len(gaps) > wholeGaps {
		leftOut, gaps = append(leftOut, words.Plural(len(gaps)-wholeGaps, "more reason")+" for not checking"), gaps[:wholeGaps]
	}
	chapter.Sections = append(chapter.Sections, notChecked(gaps, whole))
	if !whole && len(r.Tables) > wholeTables {
		leftOut = append(leftOut, "the keys of "+words.Plural(len(r.Tables), "table"))
	} else {
		chapter.Sections = append(chapter.Sections, report.Section{Title: "Keys", Intro: keysIntro, Table: r.keys(r.Tables)})
	}

	chapter.Sections = slices.DeleteFunc(chapter.Sections, func(s report.Section) bool { return len(s.Table.Rows)+len(s.Items) == 0 })
	if len(leftOut) > 0 {
		chapter.SummaryTitle = "Not shown"
		chapter.Summary = []string{"This leaves out " + strings.Join(leftOut, "; ") +
			". Add --verbose for everything, --table NAME for one table, or --report audit.html for a page to search."}
	}
	return report.Document{Chapters: []report.Chapter{chapter}}
}

// overview counts every finding, in one line for each task.
func (r view) overview(tasks []task) report.Section {
	table := report.Table{Header: []string{"Findings", "Task", "Rule", "Start with"}, Labels: 4}
	for _, t := range tasks {
		first, number := t.Findings[0], report.Cell{Text: counted(len(t.Findings), t.Severity)}
		if fresh := count(t.Findings, isNew); fresh > 0 {
			number.Aside = words.Whole(fresh) + " new"
		}
		table.Rows = append(table.Rows, []report.Cell{number, {Text: t.Action}, {Text: t.Rule}, {Text: r.name(first.Schema, first.Table, first.Column)}})
	}
	return report.Section{Title: "What to do", Table: table}
}

// worst picks the findings to spell out. Within a severity it takes one from each
// task in turn, so that a hundred of one kind do not hide the only one of another.
func worst(tasks []task) (picked []audit.Finding) {
	for _, severity := range severities {
		for turn := range worstFindings {
			for _, t := range tasks {
				if t.Severity == severity && turn < len(t.Findings) && len(picked) < worstFindings {
					picked = append(picked, t.Findings[turn])
				}
			}
		}
	}
	return picked
}

// spelledOut gives each finding's message and remedy. A remedy is whole or
// absent, since part of a script must never be run.
func (r view) spelledOut(title string, findings []audit.Finding, brief bool) report.Section {
	section := report.Section{Title: title}
	for _, f := range findings {
		item := report.Item{Title: fmt.Sprintf("%s: %s on %s", f.Severity, f.Rule, r.name(f.Schema, f.Table, f.Column)), Text: f.Message, Code: f.Remedy}
		if f.New {
			item.Title += " (new)"
		}
		if brief && strings.Count(f.Remedy, "\n") >= worstScript {
			item.Text, item.Code = item.Text+" The remedy is long; --verbose prints it.", ""
		}
		section.Items = append(section.Items, item)
	}
	return section
}

func notChecked(gaps []gap, whole bool) report.Section {
	section := report.Section{Title: "Not checked"}
	for _, g := range gaps {
		names := 8
		if whole {
			names = len(g.Tables)
		}
		section.Items = append(section.Items, report.Item{
			Title: words.List(g.Tables, names), Text: fmt.Sprintf("Reason: %s. Affects: %s.", g.Reason, strings.Join(g.Rules, ", ")),
		})
	}
	return section
}
