package engine

import (
	"regexp"
	"slices"
	"strings"
)

// RetypeSQLite returns a CREATE TABLE statement in which one column, counted
// from 0, has another type. The rest of the text stays as it is. The new type
// may end in a constraint, such as NOT NULL. It reports false if there is no such column.
func RetypeSQLite(create string, column int, newType string) (string, bool) {
	statement := tokenize(create)
	_, items := firstList(statement)
	if column >= len(items) {
		return "", false
	}
	offset := statement[slices.IndexFunc(statement, token.isGroup)].start + 1
	name, rest := items[column][0], items[column][1:]
	constraints := []string{"CONSTRAINT", "PRIMARY", "NOT", "NULL", "UNIQUE", "CHECK", "DEFAULT", "COLLATE", "REFERENCES", "GENERATED", "AS"}
	if at := slices.IndexFunc(rest, func(t token) bool { return slices.ContainsFunc(constraints, t.is) }); at >= 0 {
		rest = rest[:at]
	}
	if len(rest) == 0 {
		return between(create[:offset+name.end]+" ", newType, create[offset+name.end:]), true
	}
	return between(create[:offset+rest[0].start], newType, create[offset+rest[len(rest)-1].end:]), true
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
	statement := tokenize(create)
	_, items := firstList(statement)
	if columns < 1 || columns > len(items) {
		return "", false
	}
	last := items[columns-1]
	at := statement[slices.IndexFunc(statement, token.isGroup)].start + 1 + last[len(last)-1].end
	return create[:at] + ", " + item + create[at:], true
}

// WithoutAutoIncrement returns one of SQLite's CREATE TABLE statements without that keyword.
func WithoutAutoIncrement(create string) string {
	for _, at := range sqliteToken.FindAllStringIndex(create, -1) {
		if strings.EqualFold(create[at[0]:at[1]], "AUTOINCREMENT") {
			return strings.TrimRight(create[:at[0]], " ") + create[at[1]:]
		}
	}
	return create
}
