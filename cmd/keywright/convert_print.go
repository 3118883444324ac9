package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/tools/report"
	"github.com/keywright/keywright/internal/words"
)

// convertOutput prints a conversion's plan, result or status.
type convertOutput struct {
	w             io.Writer
	json, verbose bool
}

func printConvertJSON[T convert.Plan | convert.Result | convert.Status](w io.Writer, value *T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// convertText collects lines. Names come from the database, so control characters are made visible.
type convertText struct{ strings.Builder }

func (t *convertText) line(format string, args ...any) {
	fmt.Fprintln(t, report.Printable(fmt.Sprintf(format, args...)))
}

func (t *convertText) list(title string, items []string) {
	if len(items) > 0 {
		t.line("")
		t.line("%s:", title)
	}
	for _, item := range items {
		t.line("  - %s", item)
	}
}

// fewItems is the length of a list in a plan, unless that is verbose.
const fewItems = 12

// brief shortens a long list.
func (o convertOutput) brief(items []string) []string {
	if o.verbose || len(items) <= fewItems {
		return items
	}
	return append(items[:fewItems-1:fewItems-1], fmt.Sprintf("and %d more, which --verbose lists", len(items)-fewItems+1))
}

func (convertOutput) obstacles(t *convertText, p *convert.Plan) {
	t.list("Obstacles", p.Obstacles)
	t.list("Missing privileges", p.Grants)
}

func (o convertOutput) advice(t *convertText, p *convert.Plan) {
	var references []string
	for _, r := range p.References {
		references = append(references, fmt.Sprintf("%s: %s, by %s", r.Column, r.Certainty, schema.Explain(r.Evidence)))
	}
	t.list("To mend before the swap", p.BeforeSwap)
	t.list("What the application must do", p.Application)
	t.list("These columns look like references, and are NOT converted unless --also names them", o.brief(references))
	t.list("Warnings", o.brief(p.Warnings))
}

func (t *convertText) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, t.String())
	return err
}

func (o convertOutput) plan(p *convert.Plan) error {
	if o.json {
		return printConvertJSON(o.w, p)
	}
	var t convertText
	tables := strings.Join(p.Tables, ", ")
	if len(p.Steps) == 0 && !p.Refused() {
		t.line("%s needs no conversion to %s.", tables, p.To)
		o.advice(&t, p)
		return t.writeTo(o.w)
	}
	t.line("The plan to convert %s to %s. Nothing has been changed.", tables, p.To)
	o.obstacles(&t, p)
	o.advice(&t, p)
	var columns []string
	for _, c := range p.Columns {
		change := c.From + " to " + c.To
		if c.From == c.To {
			change = "stays " + c.To
		}
		columns = append(columns, fmt.Sprintf("%s.%s: %s", c.Table, c.Column, change))
	}
	t.list("Columns", o.brief(columns))
	if o.verbose {
		t.steps(p)
	}
	if p.DiskBytes > 0 {
		t.line("")
		t.line("Estimates, from the tables' size:")
		t.line("  Disk: about %s more while it runs", report.Size(float64(p.DiskBytes)))
	}
	if p.LogBytes > 0 {
		t.line("  Log:  about %s of WAL or binary log", report.Size(float64(p.LogBytes)))
		t.line("  Time: about %v at the pace of the manual's benchmark; --status gives this server's", roughly(time.Duration(p.Seconds)*time.Second))
	}
	if !p.Refused() {
		t.line("")
		if len(p.Undecided()) > 0 {
			t.line("A conversion starts only when each likely reference is in --also or in --not. Both take patterns, as in --also '*'.")
		}
		t.line("Add --execute to run its %s%s.%s", words.Plural(len(p.Steps), "step"), map[bool]string{false: ", or --verbose to see them"}[o.verbose], map[bool]string{true: " It stops before the swap unless you add --swap too."}[p.NeedsConfirmation])
	}
	return t.writeTo(o.w)
}

func (t *convertText) steps(p *convert.Plan) {
	for i, step := range p.Steps {
		t.line("")
		t.line("%d. %s (%s)", i+1, step.Title, step.Phase)
		for _, statement := range step.SQL {
			for line := range strings.Lines(statement + ";") {
				t.line("     %s", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
			}
		}
	}
}

// roughly rounds an estimate of time.
func roughly(d time.Duration) time.Duration {
	if d > 10*time.Minute {
		return d.Round(time.Minute)
	}
	return max(d.Round(time.Second), time.Second)
}

// result prints how a run ended. Removing says that it was to remove something, and not to convert.
func (o convertOutput) result(r *convert.Result, removing bool) error {
	if o.json {
		return printConvertJSON(o.w, r)
	}
	var t convertText
	switch p := r.Plan; {
	case r.Outcome == convert.Refused:
		t.line("Refused to convert %s.", p.Table)
		o.obstacles(&t, p)
		return t.writeTo(o.w)
	case r.Outcome == convert.Aborted:
		t.line("Removed all that the conversion of %s had added.", p.Table)
	case r.Outcome == convert.Reverted:
		t.line("Swapped the old tables of %s back, with every write made since.", p.Table)
	case r.Outcome == convert.Finished:
		t.line("Dropped the old tables. The conversion of %s has ended.", p.Table)
	case removing:
		t.line("No conversion of %s is under way, so there is nothing to abort or finish.", p.Table)
	case r.Outcome == convert.Unchanged:
		t.line("%s needs no conversion to %s.", p.Table, p.To)
	case r.Outcome == convert.Converted:
		t.line("Converted %s to %s.", strings.Join(p.Tables, ", "), p.To)
	case p.DropsCounter:
		t.line("The columns of %s are wide, and stay so. Its counter is still on, since an unchanged application needs it. Go on with --execute --swap.", p.Table)
	case p.NeedsConfirmation:
		t.line("Stopped before the swap of %s, which an unchanged application would not survive. Go on with --execute --swap.", p.Table)
	default:
		t.line("Stopped before the swap of %s. Go on with --execute, or go back with --abort.", p.Table)
	}
	o.advice(&t, r.Plan)
	return t.writeTo(o.w)
}

func (o convertOutput) status(s *convert.Status) error {
	if o.json {
		return printConvertJSON(o.w, s)
	}
	var t convertText
	if s.State == "none" {
		t.line("No conversion of %s is under way.", s.Table)
		return t.writeTo(o.w)
	}
	state := map[string]string{"running": "is running", "interrupted": "was interrupted", "ready": "has stopped before its swap",
		"kept": "has swapped, and keeps the old tables until --finish or --revert"}[s.State]
	t.line("The conversion of %s to %s, begun at %s, %s.", s.Table, s.To, s.StartedAt.Format(time.RFC3339), state)
	if s.State != "ready" && s.State != "kept" && s.Step > 0 {
		t.line("Step %d of %d: %s", s.Step, s.Steps, s.Title)
		t.line("%.0f%% of the whole is done%s.", 100*s.Share, map[bool]string{true: fmt.Sprintf(", with about %v left", roughly(time.Duration(s.SecondsLeft)*time.Second))}[s.SecondsLeft > 0])
	}
	if s.WaitsFor != "" {
		t.line("It waits for %s.", s.WaitsFor)
	}
	return t.writeTo(o.w)
}
