package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/report"
	"github.com/keywright/keywright/internal/schema"
)

// convertOutput prints a conversion's plan, result or status.
type convertOutput struct {
	w    io.Writer
	json bool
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

func (t *convertText) advice(p *convert.Plan) {
	var references []string
	for _, r := range p.References {
		references = append(references, fmt.Sprintf("%s: %s, by %s", r.Column, r.Certainty, schema.Explain(r.Evidence)))
	}
	t.list("These columns look like references, and are NOT converted unless --also names them", references)
	t.list("Warnings", p.Warnings)
	t.list("What the application must do", p.Application)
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
	if len(p.Steps) == 0 && !p.Refused() {
		t.line("%s needs no conversion to %s.", p.Table, p.To)
		t.advice(p)
		return t.writeTo(o.w)
	}
	t.line("The plan to convert %s to %s. Nothing has been changed.", p.Table, p.To)
	var columns []string
	for _, c := range p.Columns {
		columns = append(columns, fmt.Sprintf("%s.%s: %s to %s", c.Table, c.Column, c.From, c.To))
	}
	t.list("Columns", columns)
	for i, step := range p.Steps {
		t.line("")
		t.line("%d. %s (%s)", i+1, step.Title, step.Phase)
		for _, statement := range step.SQL {
			for line := range strings.Lines(statement + ";") {
				t.line("     %s", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
			}
		}
	}
	if p.DiskBytes > 0 {
		t.line("")
		t.line("Disk: about %s more while it runs, besides the server's log (an estimate).", report.Size(float64(p.DiskBytes)))
	}
	t.advice(p)
	t.list("Missing privileges", p.Grants)
	t.list("Obstacles", p.Obstacles)
	if !p.Refused() {
		t.line("")
		if len(p.Undecided()) > 0 {
			t.line("A conversion starts only when each likely reference is in --also or in --not. Both take patterns, as in --also '*'.")
		}
		t.line("Add --execute to run it.%s", map[bool]string{true: " It stops before the swap unless you add --swap too."}[p.NeedsConfirmation])
	}
	return t.writeTo(o.w)
}

func (o convertOutput) result(r *convert.Result, aborting bool) error {
	if o.json {
		return printConvertJSON(o.w, r)
	}
	var t convertText
	switch p := r.Plan; {
	case r.Outcome == convert.Refused:
		t.line("Refused to convert %s.", p.Table)
		t.list("Missing privileges", p.Grants)
		t.list("Obstacles", p.Obstacles)
		return t.writeTo(o.w)
	case r.Outcome == convert.Aborted:
		t.line("Removed all that the conversion of %s had added.", p.Table)
	case aborting:
		t.line("No conversion of %s has begun, so there is nothing to abort.", p.Table)
	case r.Outcome == convert.Unchanged:
		t.line("%s needs no conversion to %s.", p.Table, p.To)
	case r.Outcome == convert.Converted:
		t.line("Converted %s to %s.", p.Table, p.To)
	case p.DropsCounter:
		t.line("The columns of %s are wide, and stay so. Its counter is still on, since an unchanged application needs it. Go on with --execute --swap.", p.Table)
	case p.NeedsConfirmation:
		t.line("Stopped before the swap of %s, which an unchanged application would not survive. Go on with --execute --swap.", p.Table)
	default:
		t.line("Stopped before the swap of %s. Go on with --execute, or go back with --abort.", p.Table)
	}
	t.advice(r.Plan)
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
	state := map[string]string{"running": "is running", "interrupted": "was interrupted", "ready": "is ready for its swap"}[s.State]
	t.line("The conversion of %s to %s, begun at %s, %s.", s.Table, s.To, s.StartedAt.Format(time.RFC3339), state)
	if s.State != "ready" && s.Step > 0 {
		t.line("Step %d of %d: %s%s", s.Step, s.Steps, s.Title, map[bool]string{true: fmt.Sprintf(", %.0f%% done", 100*s.Share)}[s.Share > 0])
	}
	return t.writeTo(o.w)
}
