package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/engine/ddl"
)

// printScript prints the SQL of a plan from [convert.Script], after comments that say what it does.
func printScript(w io.Writer, p *convert.Plan) error {
	var t convertText
	if len(p.Steps) == 0 {
		t.line("-- %s needs no conversion to %s.", p.Table, p.To)
		return t.writeTo(w)
	}
	t.line("-- Converts %s to %s.", p.Table, p.To)
	for _, c := range p.Columns {
		t.line("--   %s.%s: %s to %s", c.Table, c.Column, c.From, c.To)
	}
	if len(p.LookAlikes) > 0 {
		t.line("-- These look like references, and are NOT converted unless --also names them: %s", strings.Join(p.LookAlikes, ", "))
	}
	for _, warning := range p.Warnings {
		t.line("-- %s", warning)
	}
	fmt.Fprintln(&t, ddl.Script(p.Steps[0].SQL))
	return t.writeTo(w)
}
