// Package ddl reads and edits the text in which an engine shows a table. That
// text has every attribute of a column, which no catalog does, so whatever
// changes a column starts from it.
package ddl

import (
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine/sqltext"
)

// shown is how MySQL writes definitions. It puts no string in double quotes.
const shown = sqltext.MySQL | sqltext.ANSIQuotes

// A MySQLTable is the SHOW CREATE TABLE of MySQL or MariaDB, in parts.
type MySQLTable struct {
	// Items are the columns and indexes, in order.
	Items       []string
	ForeignKeys []MySQLForeignKey
	Checks      []MySQLCheck
	// Options is what follows the items, without the counter.
	Options string
	// Counter is the next AUTO_INCREMENT value, or empty before the first.
	Counter string
	// Unread has whatever was not understood.
	Unread []string
}

// A MySQLForeignKey is CONSTRAINT name FOREIGN KEY columns REFERENCES parent rest.
type MySQLForeignKey struct {
	Name, Columns string
	// Database is the parent's, and is empty for the table's own.
	Database, Parent string
	// Rest has the parent's columns and the actions.
	Rest string
}

// A MySQLCheck is CONSTRAINT name rule.
type MySQLCheck struct{ Name, Rule string }

// ParseMySQL splits the text of SHOW CREATE TABLE.
func ParseMySQL(create string) (t MySQLTable) {
	statement := shown.Outline(create)
	at := slices.IndexFunc(statement, sqltext.Token.IsGroup)
	if at < 0 {
		return MySQLTable{Unread: []string{create}}
	}
	for _, item := range shown.Split(statement[at].Inside(), ",") {
		switch w := shown.Fields(item); {
		case w[0] != "CONSTRAINT":
			t.Items = append(t.Items, item)
		case len(w) > 7 && w[2] == "FOREIGN":
			key := MySQLForeignKey{Name: unquote(w[1]), Columns: w[4], Rest: strings.Join(w[7:], " ")}
			parent := shown.Split(w[6], ".")
			if key.Parent = unquote(parent[len(parent)-1]); len(parent) > 1 {
				key.Database = unquote(parent[0])
			}
			t.ForeignKeys = append(t.ForeignKeys, key)
		case len(w) > 3 && w[2] == "CHECK":
			t.Checks = append(t.Checks, MySQLCheck{unquote(w[1]), strings.Join(w[2:], " ")})
		default:
			t.Unread = append(t.Unread, item)
		}
	}
	var options []string
	for _, option := range shown.Fields(create[statement[at].End():]) {
		if next, ok := strings.CutPrefix(option, "AUTO_INCREMENT="); ok {
			t.Counter = next
		} else {
			options = append(options, option)
		}
	}
	t.Options = strings.Join(options, " ")
	return t
}

func unquote(name string) string {
	for t := range shown.Code(name) {
		return t.Name()
	}
	return ""
}

// Column returns the definition of a column, or nil.
func (t MySQLTable) Column(name string) MySQLColumn {
	for _, item := range t.Items {
		// A type starts in lower case, unlike the second word of an index.
		if w := shown.Fields(item); len(w) > 1 && strings.EqualFold(unquote(w[0]), name) && 'a' <= w[1][0] && w[1][0] <= 'z' {
			return w
		}
	}
	return nil
}
