package engine

import (
	"context"
	"database/sql"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/schema"
)

// A mysqlDefinition is the text of SHOW CREATE TABLE.
type mysqlDefinition string

// readDefinition shows the table as it is. MySQL's information_schema, and SHOW
// COLUMNS with it, shows a transaction its snapshot, and starts one if there is none.
func (e *Engine) readDefinition(ctx context.Context, q Querier, table schema.Name) (mysqlDefinition, error) {
	// Only MariaDB runs the comment. Some of its modes hide AUTO_INCREMENT.
	rows, err := queryRows(ctx, q, "/*M! SET STATEMENT sql_mode = '' FOR */ SHOW CREATE TABLE "+e.QuoteName(table))
	if err != nil {
		return "", err
	}
	if len(rows) == 0 {
		return "", sql.ErrNoRows
	}
	return mysqlDefinition(rows[0].text("Create Table")), nil // empty for a view
}

// A mysqlColumnLine is a column's definition after its name, as in
// int(7) unsigned zerofill NOT NULL COMMENT 'a number'.
type mysqlColumnLine struct {
	typeName   string // int
	size       string // (7)
	attributes string // the rest, with its leading space
}

func (d mysqlDefinition) column(name string) (line mysqlColumnLine, found bool) {
	const shown = sqltext.MySQL | sqltext.ANSIQuotes // the server puts no string in double quotes
	statement := shown.Outline(string(d))
	body := slices.IndexFunc(statement, sqltext.Token.IsGroup)
	if body < 0 {
		return line, false
	}
	for _, item := range shown.Split(statement[body].Inside(), ",") {
		words := shown.Outline(item)
		// A type is in lower case, unlike the second word of PRIMARY KEY.
		if len(words) < 2 || !strings.EqualFold(words[0].Name(), name) || words[1].Text != strings.ToLower(words[1].Text) {
			continue
		}
		line.typeName, line.attributes = words[1].Text, item[words[1].End():]
		if len(words) > 2 && words[2].IsGroup() {
			line.size, line.attributes = words[2].Text, item[words[2].End():]
		}
		return line, true
	}
	return line, false
}

// autoIncrementWord matches the attribute, which comes before any string or expression.
var autoIncrementWord = regexp.MustCompile(`^([^'(]*) AUTO_INCREMENT\b`)

func (l mysqlColumnLine) isAutoIncrement() bool { return autoIncrementWord.MatchString(l.attributes) }
