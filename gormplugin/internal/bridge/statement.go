package bridge

import (
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine/sqltext"
)

// A token is a word, a quoted name, a string or a sign.
type token struct {
	text   string
	offset int
	// open is the index of the parenthesis around the token, or -1.
	open int
	// scope is the index of the SELECT that the token is part of, or -1.
	scope int
}

// A table is one that a statement names.
type table struct {
	// sql is the name as the statement has it, with its database if it has one.
	sql, name, alias string
	scope            int
	// derived marks a subquery or a common table expression, whose columns may come from any table.
	derived bool
}

// A statement is as much of the structure of SQL as tells what a placeholder is for.
type statement struct {
	tokens []token
	// placeholders are indexes of tokens.
	placeholders []int
	tables       []table
}

func parse(query string) *statement {
	s := new(statement)
	open, scope := -1, -1
	for t := range sqltext.MySQL.Code(query) {
		text, i := t.Text, len(s.tokens)
		switch {
		case text == ")" && open >= 0:
			s.tokens = append(s.tokens, token{text, t.Start, open, scope})
			open, scope = s.tokens[open].open, s.tokens[open].scope
			continue
		case strings.EqualFold(text, "SELECT"):
			scope = i
		case strings.EqualFold(text, "DUPLICATE"):
			scope = -1 // back to the table of the INSERT
		case text == "?":
			s.placeholders = append(s.placeholders, i)
		}
		s.tokens = append(s.tokens, token{text, t.Start, open, scope})
		if text == "(" {
			open = i
		}
	}
	s.findTables()
	return s
}

// is reports whether the token at an index is one of the words.
func (s *statement) is(i int, words ...string) bool {
	return 0 <= i && i < len(s.tokens) && slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, s.tokens[i].text) })
}

var (
	tableStarts = []string{"FROM", "JOIN", "STRAIGHT_JOIN", "UPDATE", "INTO", "INSERT", "REPLACE", "IGNORE", "LOW_PRIORITY"}
	tableEnds   = []string{"WHERE", "SET", "GROUP", "HAVING", "ORDER", "LIMIT", "SELECT", "VALUES", "VALUE", "UNION", "WINDOW"}
	keywords    = slices.Concat(tableStarts, tableEnds, strings.Fields("AND OR NOT ON AS IN USING LEFT RIGHT INNER CROSS NATURAL "+
		"FORCE USE FOR LOCK CASE WHEN THEN ELSE END NULL BINARY PARTITION"))
	bareName = regexp.MustCompile(`^[\w$\x{80}-\x{10FFFF}]+$`)
)

// name returns the name at an index without its quotes, or "" if it is none.
func (s *statement) name(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	switch text := s.tokens[i].text; {
	case len(text) > 1 && text[0] == '`':
		return strings.ReplaceAll(text[1:len(text)-1], "``", "`")
	case bareName.MatchString(text) && !s.is(i, keywords...):
		return text
	}
	return ""
}

func (s *statement) findTables() {
	inList := map[int]bool{} // by parenthesis: a comma starts another table
	for i, t := range s.tokens {
		switch {
		case s.is(i, tableStarts...) && !s.is(i-1, "KEY", "FOR") && (!s.is(i, "INSERT", "REPLACE") || i == 0):
			inList[t.open] = true
		case s.is(i, tableEnds...):
			inList[t.open] = false
			continue
		case t.text != "," || !inList[t.open]:
			continue
		}
		start := i + 1
		for s.is(start, "(") && !s.is(start+1, "SELECT", "WITH") { // tables in parentheses
			inList[start] = true
			start++
		}
		if found, ok := s.tableAt(start); ok {
			found.scope = t.scope
			s.tables = append(s.tables, found)
		}
	}
}

// tableAt returns the table or the subquery that starts at an index.
func (s *statement) tableAt(start int) (found table, ok bool) {
	end := start
	switch {
	case s.is(start, "("):
		end, found.derived = s.closing(start), true
	case s.name(start) == "":
		return found, false
	case s.is(start+1, ".") && s.name(start+2) != "":
		end += 2
		found.sql = s.tokens[start].text + "." + s.tokens[end].text
	default:
		found.sql, found.derived = s.tokens[start].text, s.defines(s.name(start))
	}
	found.name, found.alias = s.name(end), s.name(end+1)
	if s.is(end+1, "AS") {
		found.alias = s.name(end + 2)
	}
	return found, true
}

// closing returns the index of the parenthesis that closes the one at an index.
func (s *statement) closing(open int) int {
	return open + slices.IndexFunc(s.tokens[open:], func(t token) bool { return t.text == ")" && t.open == open })
}

// defines reports whether the statement has a common table expression of this name.
func (s *statement) defines(name string) bool {
	for i := range s.tokens {
		if s.is(i-1, "WITH", "RECURSIVE", ",") && strings.EqualFold(s.name(i), name) {
			if s.is(i+1, "(") { // its columns
				i = s.closing(i + 1)
			}
			if s.is(i+1, "AS") && s.is(i+2, "(") {
				return true
			}
		}
	}
	return false
}

// tableOf returns the table of a column that the token at an index is for, if
// that column is bridged or may be. A bare name belongs to the nearest SELECT.
func (s *statement) tableOf(at int, c column, bridged Columns) (table, bool) {
	named := func(t table) bool {
		return strings.EqualFold(c.qualifier, t.alias) || t.alias == "" && strings.EqualFold(c.qualifier, t.name)
	}
	for _, anyScope := range []bool{false, true} {
		for _, t := range s.tables {
			switch near := t.scope == s.tokens[at].scope; {
			case c.qualifier != "" && named(t) && (near || anyScope):
				return t, t.derived || bridged.Has(t.name, c.name)
			case c.qualifier == "" && near && (bridged.Has(t.name, c.name) || t.derived && anyScope):
				return t, true
			}
		}
	}
	return table{}, false
}
