package engine

import (
	"context"
	"database/sql"
	"regexp"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// A mysqlDefinition is the text of SHOW CREATE TABLE, which has a line for each column.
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

var columnLine = regexp.MustCompile("(?m)^  (`(?:[^`]|``)+`|\"(?:[^\"]|\"\")+\"|\\S+) ([a-z]+)(\\(\\d+\\))?( .*?)?,?$")

func (d mysqlDefinition) column(name string) (line mysqlColumnLine, found bool) {
	for _, match := range columnLine.FindAllStringSubmatch(string(d), -1) {
		shown := match[1]
		if quote := shown[:1]; quote == "`" || quote == `"` {
			shown = strings.ReplaceAll(shown[1:len(shown)-1], quote+quote, quote)
		}
		if strings.EqualFold(shown, name) {
			return mysqlColumnLine{match[2], match[3], match[4]}, true
		}
	}
	return line, false
}

// autoIncrementWord matches the attribute, which comes before any string or expression.
var autoIncrementWord = regexp.MustCompile(`^([^'(]*) AUTO_INCREMENT\b`)

func (l mysqlColumnLine) isAutoIncrement() bool { return autoIncrementWord.MatchString(l.attributes) }
