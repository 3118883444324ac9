package engine

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/schema"
)

// mysqlModify edits the server's own text of the column, because MODIFY drops
// each attribute that it is not given, and the catalog does not list them all.
func mysqlModify(ctx context.Context, e *Engine, q Querier, c Change) string {
	const how = "with foreign_key_checks = 0 (and, to change its size, its foreign keys dropped meanwhile), "
	dropsCounter := c.Column.Counter != nil && c.DropCounter
	definition, err := e.readDefinition(ctx, q, c.Table)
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
func canBeRepeated(ctx context.Context, q Querier, line ddl.MySQLColumn) bool {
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
	mode, err := Value(ctx, q, "SELECT @@sql_mode")
	return err == nil && !strings.Contains(mode, "NO_BACKSLASH_ESCAPES")
}

// readDefinition shows the table as it is. MySQL's information_schema, and SHOW
// COLUMNS with it, shows a transaction its snapshot, and starts one if there is none.
func (e *Engine) readDefinition(ctx context.Context, q Querier, table schema.Name) (ddl.MySQLTable, error) {
	// Only MariaDB runs the comment. Some of its modes hide AUTO_INCREMENT.
	rows, err := Rows(ctx, q, "/*M! SET STATEMENT sql_mode = '' FOR */ SHOW CREATE TABLE "+e.QuoteName(table))
	if err != nil {
		return ddl.MySQLTable{}, err
	}
	if len(rows) == 0 {
		return ddl.MySQLTable{}, sql.ErrNoRows
	}
	return ddl.ParseMySQL(rows[0].Text("Create Table")), nil // empty for a view
}
