package engine

import (
	"strconv"
	"strings"

	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/schema"
)

// Quote returns the name of a column, an index or a table as SQL. Whatever
// characters the name has, the result is one identifier.
func (e *Engine) Quote(name string) string {
	return e.quote + strings.ReplaceAll(name, e.quote, e.quote+e.quote) + e.quote
}

// QuoteName returns the name of a table or a sequence as SQL, with its schema
// if it has one.
func (e *Engine) QuoteName(name schema.Name) string {
	if name.Schema == "" {
		return e.Quote(name.Name)
	}
	return e.Quote(name.Schema) + "." + e.Quote(name.Name)
}

// QuoteList returns the names quoted, with commas between them.
func (e *Engine) QuoteList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = e.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// Bind rewrites the ? placeholders of one of our own statements for the engine.
// A question mark in a quoted name, a string or a comment stays as it is.
func (e *Engine) Bind(query string) string {
	if !e.numbered {
		return query
	}
	var bound strings.Builder
	placeholders := 0
	for t := range sqltext.Postgres.Lex(query) {
		if t.Is("?") {
			placeholders++
			t.Text = "$" + strconv.Itoa(placeholders)
		}
		bound.WriteString(t.Text)
	}
	return bound.String()
}
