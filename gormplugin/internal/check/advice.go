package check

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/ddl"
	live "github.com/keywright/keywright/internal/schema"
)

// A change is what a column needs.
type change struct {
	Table  live.Name
	Column *live.Column
	// Type is a wider type of the same kind. Empty keeps the column's own.
	Type string
	// DropCounter says that the column should stop numbering new rows.
	DropCounter bool
}

// advise tells a user how to make a change. A statement that can be run as it
// stands comes last, after "run: ". It keeps the rest of the column's
// definition, or is left out.
func (d *database) advise(c change) string {
	switch d.engine.Name {
	case engine.MySQL.Name:
		stmt := d.session.Statement
		return mysqlModify(stmt.Context, d.engine, target.Conn(stmt), c)
	case engine.SQLite.Name:
		return sqliteRebuild(d.engine, c)
	}
	return postgresAlter(d.engine, c)
}

func postgresAlter(e *engine.Engine, c change) string {
	table, column := e.QuoteName(c.Table), e.Quote(c.Column.Name)
	if c.Type != "" {
		return fmt.Sprintf("run: ALTER TABLE %s ALTER COLUMN %s TYPE %s", table, column, c.Type)
	}
	return fmt.Sprintf("run: ALTER TABLE %s ALTER COLUMN %s DROP IDENTITY IF EXISTS, ALTER COLUMN %[2]s DROP DEFAULT", table, column)
}

func sqliteRebuild(e *engine.Engine, c change) string {
	const format = "SQLite cannot alter a column, so copy the rows into a new table with %s %s NOT NULL"
	if c.Type != "" {
		return fmt.Sprintf(format, e.Quote(c.Column.Name), c.Type)
	}
	// Only a key that is declared INTEGER numbers itself.
	return fmt.Sprintf(format, e.Quote(c.Column.Name), "BIGINT") + `, and tag a plain integer field gorm:"type:bigint"`
}

// mysqlModify edits the server's own text of the column, because MODIFY drops
// each attribute that it is not given, and the catalog does not list them all.
func mysqlModify(ctx context.Context, e *engine.Engine, q engine.Querier, c change) string {
	const how = "with foreign_key_checks = 0 (and, to change its size, its foreign keys dropped meanwhile), "
	dropsCounter := c.Column.Counter != nil && c.DropCounter
	definition, err := e.ReadDefinition(ctx, q, c.Table)
	line := definition.Column(c.Column.Name)
	if err != nil || line == nil || !canBeRepeated(ctx, q, line) {
		wanted := strings.ToUpper(c.Column.Type.SQL)
		if c.Type != "" {
			wanted = c.Type
		}
		if dropsCounter {
			wanted += " without its counter"
		}
		return how + fmt.Sprintf("MODIFY it to %s and repeat its other attributes, which the server does not show exactly", wanted)
	}
	if to := c.Column.Type; c.Type != "" {
		if to.SQL, to.Charset, to.Collation = c.Type, "", ""; to.Unsigned {
			to.SQL += " unsigned"
		}
		line, _ = line.Retype(to.Kind, to) // within one kind it cannot fail
	}
	if dropsCounter {
		line = line.WithoutCounter()
	}
	line[0] = e.Quote(c.Column.Name)
	return how + fmt.Sprintf("run: ALTER TABLE %s MODIFY %s", e.QuoteName(c.Table), line)
}

// canBeRepeated reports whether the session would read the attributes as they are stored.
func canBeRepeated(ctx context.Context, q engine.Querier, line ddl.MySQLColumn) bool {
	for i := 2; i < len(line); i++ {
		// The server shows a ? for a character of four bytes, which no comment can hold.
		if line[i-1] != "COMMENT" && strings.Contains(line[i], "?") ||
			strings.ContainsFunc(line[i], func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) }) {
			return false
		}
	}
	if !strings.Contains(line[2:].String(), `\`) {
		return true
	}
	mode, err := engine.Value(ctx, q, "SELECT @@sql_mode")
	return err == nil && !strings.Contains(mode, "NO_BACKSLASH_ESCAPES")
}
