// Package remedy makes every remedy that the audit prints. A rule says what has
// to change, and this package says how, or why it cannot be done safely.
//
// Each method of [Maker] is a pure function of the schema.
package remedy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/schema"
)

// A Remedy is what to do about a finding.
type Remedy struct {
	// Text is a SQL script or a keywright command, and runs as it is. It is empty if
	// nothing safe can be printed.
	Text string
	// Note is one or more sentences for the finding's message: what the remedy
	// locks or rewrites and what must change first, or why there is none.
	Note string
}

// A Maker makes the remedies for one database.
type Maker struct {
	Engine *engine.Engine
	DB     *schema.Database
	Links  *schema.Graph
}

func (m Maker) postgres() bool { return m.Engine == engine.Postgres }
func (m Maker) sqlite() bool   { return m.Engine == engine.SQLite }

// script returns a remedy with one statement on each line.
func script(note string, statements ...string) Remedy {
	return Remedy{Text: ddl.Script(statements), Note: note}
}

// none returns a remedy without SQL. The reason is a clause, without a full stop.
func none(format string, args ...any) Remedy {
	return Remedy{Note: "No SQL is given, because " + fmt.Sprintf(format, args...) + "."}
}

// after puts a sentence before the note of a remedy that has something to run.
func (r Remedy) after(sentence string) Remedy {
	if r.Text != "" {
		r.Note = strings.TrimSpace(sentence + " " + r.Note)
	}
	return r
}

// Bench returns the command that measures each kind of key on a copy of the table's shape.
func (m Maker) Bench(t *schema.Table) Remedy {
	return Remedy{
		Text: `keywright bench --dsn "$KEYWRIGHT_DSN" --like ` + schema.ShellWord(m.Links.ShortName(t)),
		Note: "The command measures what other keys would cost, in scratch tables on the server that KEYWRIGHT_DSN names.",
	}
}

// orBench falls back on the benchmark where there is no SQL.
func (m Maker) orBench(r Remedy, t *schema.Table) Remedy {
	if r.Text == "" {
		return m.Bench(t).after(r.Note)
	}
	return r
}

// alter returns an ALTER TABLE. In its usual mode MySQL would refuse that for a table
// with a default of a zero date, so such a table gets another mode meanwhile.
func (m Maker) alter(t *schema.Table, clauses ...string) string {
	statement := "ALTER TABLE " + m.Engine.QuoteName(t.Name) + " " + strings.Join(clauses, ", ")
	zeroDate := func(c *schema.Column) bool { return c.Type.Kind == schema.Time && strings.Contains(c.Default, "-00") }
	if m.postgres() || m.sqlite() || !slices.ContainsFunc(t.Columns, zeroDate) {
		return statement
	}
	return "SET @keywright_mode = @@sql_mode, sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO';\n" + statement + ";\nSET sql_mode = @keywright_mode"
}

func (m Maker) name(c schema.TableColumn) string { return m.Engine.Quote(c.Name) }

// tablesOf returns each table of the columns once, in order.
func tablesOf(columns []schema.TableColumn) []*schema.Table {
	var tables []*schema.Table
	for _, c := range columns {
		if !slices.Contains(tables, c.Table) {
			tables = append(tables, c.Table)
		}
	}
	return tables
}

// tableNames names the tables of the columns for a note, and at most four of them.
func tableNames(columns []schema.TableColumn) string {
	var names []string
	for _, t := range tablesOf(columns) {
		names = append(names, t.Name.Name)
	}
	if len(names) > 4 {
		names = append(names[:3], fmt.Sprintf("%d more tables", len(names)-3))
	}
	if len(names) == 1 {
		return names[0]
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// JoinRegistries explains how to get back to one registry.
func (Maker) JoinRegistries() Remedy {
	return none("only you know which copy each process uses: point them all at one, and drop the others once their leases have ended")
}
