package catalog

import (
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/schema"
)

// SQLite shows collations, AUTOINCREMENT, expressions and the tables of a view
// only in the text of CREATE statements. SQLite has accepted that text, so it
// is enough to split it into tokens and to match its parentheses.

// readCreateTable adds the collations, the expressions and AUTOINCREMENT to a table's columns, and reads its checks.
func readCreateTable(table *schema.Table, statement string) {
	items := ddl.SQLiteItems(sqltext.SQLite.Outline(statement))
	for i, item := range items[:min(len(items), len(table.Columns))] { // the constraints follow the columns
		c := table.Columns[i]
		for j := 2; j < len(item); j++ {
			switch before, t := item[j-1], item[j]; {
			case before.Is("COLLATE") && !strings.EqualFold(t.Name(), "BINARY"):
				c.Type.Collation = strings.ToUpper(t.Name())
				c.Type.IgnoresCase = c.Type.Collation == "NOCASE"
			case before.Is("AS") && t.IsGroup():
				c.Expression = t.Inside()
			}
		}
	}
	for _, item := range items {
		for j := 1; j < len(item); j++ {
			if item[j-1].Is("CHECK") && item[j].IsGroup() {
				table.Checks = append(table.Checks, item[j].Inside())
			}
		}
	}
	_, autoIncrements := ddl.FindAutoIncrement(statement)
	for _, c := range table.Columns {
		if c.Counter != nil && autoIncrements {
			c.Counter.Kind = schema.AutoIncrement
		}
	}
}

// readCreateIndex adds the expressions and the condition to an index.
func readCreateIndex(index *schema.Index, statement string) {
	tokens := sqltext.SQLite.Outline(statement)
	items := ddl.SQLiteItems(tokens)
	for i, item := range items[:min(len(items), len(index.Parts))] {
		if last := item[len(item)-1]; len(item) > 1 && last.Is("ASC", "DESC") {
			item = item[:len(item)-1]
		}
		if part := &index.Parts[i]; part.Column == "" {
			part.Expression = statement[item[0].Start:item[len(item)-1].End()]
		}
	}
	if at := slices.IndexFunc(tokens, func(t sqltext.Token) bool { return t.Is("WHERE") }); at >= 0 && at+1 < len(tokens) {
		index.Where = statement[tokens[at+1].Start:tokens[len(tokens)-1].End()]
	}
}

// viewSources returns the names in the FROM clauses of a view. Besides its
// tables, they include aliases and the words of join conditions.
func viewSources(statement string) []string { return namesAfterFrom(statement, false) }

func namesAfterFrom(sql string, inFrom bool) []string {
	var names []string
	for _, t := range sqltext.SQLite.Outline(sql) {
		switch {
		case t.IsGroup():
			names = append(names, namesAfterFrom(t.Inside(), inFrom)...)
		case t.Is("FROM"):
			inFrom = true
		case t.Is("SELECT", "WHERE", "GROUP", "ORDER"):
			inFrom = false
		case inFrom:
			names = append(names, t.Name())
		}
	}
	return names
}
