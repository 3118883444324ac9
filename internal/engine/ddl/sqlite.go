package ddl

import (
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine/sqltext"
)

// RetypeSQLite returns a CREATE TABLE statement in which one column, counted
// from 0, has another type. The rest of the text stays as it is. The new type
// may end in a constraint, such as NOT NULL. It reports false if there is no such column.
func RetypeSQLite(create string, column int, newType string) (string, bool) {
	items := SQLiteItems(sqltext.SQLite.Outline(create))
	if column >= len(items) {
		return "", false
	}
	name, rest := items[column][0], items[column][1:]
	constraints := []string{"CONSTRAINT", "PRIMARY", "NOT", "NULL", "UNIQUE", "CHECK", "DEFAULT", "COLLATE", "REFERENCES", "GENERATED", "AS"}
	if at := slices.IndexFunc(rest, func(t sqltext.Token) bool { return t.Is(constraints...) }); at >= 0 {
		rest = rest[:at]
	}
	if len(rest) == 0 {
		return between(create[:name.End()]+" ", newType, create[name.End():]), true
	}
	return between(create[:rest[0].Start], newType, create[rest[len(rest)-1].End():]), true
}

var oneWord = regexp.MustCompile(`^[\w$[:^ascii:]]+$`)

// between joins three pieces of SQL, with a space wherever two words would become one.
func between(before, middle, after string) string {
	joined := before
	for _, piece := range []string{middle, after} {
		if piece != "" && oneWord.MatchString(joined[len(joined)-1:]+piece[:1]) {
			joined += " "
		}
		joined += piece
	}
	return joined
}

// ExtendSQLite returns a CREATE TABLE statement with one more column or
// constraint, after the given number of columns. It reports false if there are fewer.
func ExtendSQLite(create string, columns int, item string) (string, bool) {
	items := SQLiteItems(sqltext.SQLite.Outline(create))
	if columns < 1 || columns > len(items) {
		return "", false
	}
	last := items[columns-1]
	at := last[len(last)-1].End()
	return create[:at] + ", " + item + create[at:], true
}

// WithoutAutoIncrement returns one of SQLite's CREATE TABLE statements without that keyword.
func WithoutAutoIncrement(create string) string {
	if word, found := FindAutoIncrement(create); found {
		return strings.TrimRight(create[:word.Start], " ") + create[word.End():]
	}
	return create
}

// SQLiteItems returns the items of the statement's first parentheses.
func SQLiteItems(statement []sqltext.Token) [][]sqltext.Token {
	at := slices.IndexFunc(statement, sqltext.Token.IsGroup)
	if at < 0 {
		return nil
	}
	return sqltext.SQLite.Items(statement[at])
}

// FindAutoIncrement finds that keyword in a CREATE TABLE statement.
func FindAutoIncrement(create string) (sqltext.Token, bool) {
	for t := range sqltext.SQLite.Code(create) {
		if t.Is("AUTOINCREMENT") {
			return t, true
		}
	}
	return sqltext.Token{}, false
}
