// Package sqltext reads the text of SQL as MySQL, MariaDB, PostgreSQL and SQLite
// do: it tells names, strings, comments and placeholders apart. It knows no
// grammar beyond parentheses and commas, and it takes any input. A string or a
// comment that is never closed runs to the end.
package sqltext

import "strings"

// A Kind says what a token is.
type Kind uint8

// The kinds of token. The zero Token has none.
const (
	Space       Kind = iota + 1
	Comment          // also each end of MySQL's /*!50100 … */, whose inside is SQL
	Word             // a keyword, or a name without quotes
	QuotedName       // "name", `name` or [name]
	String           // with its quotes, and any letter before them, as in X'0f'
	Number           // without a sign
	Placeholder      // ?, $1, :name and so on, as the dialect has them
	Variable         // MySQL's @name and @@name
	Sign             // an operator or a punctuation mark
	Group            // a pair of parentheses with all that they hold, from [Dialect.Outline]
)

// A Token is a piece of SQL.
type Token struct {
	Kind Kind
	// Text is the piece as it was written, and Start is its offset in bytes.
	Text  string
	Start int
}

// End returns the offset that follows the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Is reports whether the token is one of the keywords or signs, in either case.
// A quoted name is never a keyword.
func (t Token) Is(words ...string) bool {
	for _, word := range words {
		if len(word) == len(t.Text) && strings.EqualFold(word, t.Text) {
			return true
		}
	}
	return false
}

// IsGroup reports whether the token is a [Group].
func (t Token) IsGroup() bool { return t.Kind == Group }

// Inside returns the text between a group's parentheses.
func (t Token) Inside() string { return t.Text[1 : len(t.Text)-1] }

// Name returns the token without its quotes. It takes a string too, as SQLite
// does where a name is due, but leaves any backslash in it.
func (t Token) Name() string {
	if t.Kind != QuotedName && t.Kind != String || len(t.Text) < 2 {
		return t.Text
	}
	switch first, last := t.Text[:1], t.Text[len(t.Text)-1:]; {
	case first == "[" && last == "]":
		return t.Inside()
	case first != last || first != "'" && first != `"` && first != "`":
		return t.Text
	case strings.Contains(t.Inside(), first):
		return strings.ReplaceAll(t.Inside(), first+first, first)
	}
	return t.Inside()
}
