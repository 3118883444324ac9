package sqltext

import (
	"iter"
	"strings"
)

// A Dialect is an engine's rules for text. MySQL's may be combined with its
// modes, as in MySQL | ANSIQuotes.
type Dialect uint8

// The dialects, and the two of MySQL's modes that change how text is read.
const (
	MySQL Dialect = 1 << iota // and MariaDB
	Postgres
	SQLite

	ANSIQuotes         // "text" is a name
	NoBackslashEscapes // a backslash in a string is only a backslash
)

func (d Dialect) has(rules Dialect) bool { return d&rules != 0 }

// Lex yields every token, spaces and comments too. Joined, they are the input.
func (d Dialect) Lex(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		l := lexer{Dialect: d}
		for start := 0; start < len(sql); {
			kind, n := l.next(sql[start:])
			if !yield(Token{kind, sql[start : start+n], start}) {
				return
			}
			start += n
		}
	}
}

// Code yields the tokens that are neither spaces nor comments.
func (d Dialect) Code(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for t := range d.Lex(sql) {
			if t.Kind != Space && t.Kind != Comment && !yield(t) {
				return
			}
		}
	}
}

// Words yields only the words, quoted names and strings. It is quick over a long list of placeholders.
func (d Dialect) Words(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		l := lexer{Dialect: d}
		for start := 0; start < len(sql); {
			if c := sql[start]; c == ',' || c == ' ' || c == '?' && !isDigit(at(sql, start+1)) {
				start++
				continue
			}
			kind, n := l.next(sql[start:])
			if (kind == Word || kind == QuotedName || kind == String) && !yield(Token{kind, sql[start : start+n], start}) {
				return
			}
			start += n
		}
	}
}

type lexer struct {
	Dialect
	versioned bool // inside MySQL's /*! … */
}

// next returns the kind and the length of the token that s starts with.
func (l *lexer) next(s string) (Kind, int) {
	switch c := s[0]; {
	case c == ',' || c == '(' || c == ')':
		return Sign, 1
	case isSpace(c):
		return Space, span(s, 1, isSpace)
	case isDigit(c), c == '.' && isDigit(at(s, 1)) && !l.has(MySQL): // in MySQL, t.1st is a column
		return number(s)
	case c == '\'':
		return String, quoted(s, 0, l.has(MySQL) && !l.has(NoBackslashEscapes))
	case c == '"' && l.has(MySQL) && !l.has(ANSIQuotes):
		return String, quoted(s, 0, !l.has(NoBackslashEscapes))
	case c == '"', c == '`' && !l.has(Postgres):
		return QuotedName, quoted(s, 0, false)
	case c == '[' && l.has(SQLite):
		return QuotedName, through(s, 1, "]")
	}
	if kind, n := l.marked(s); n > 0 {
		return kind, n
	}
	if isWordPart(s[0]) {
		return l.word(s)
	}
	if n := l.comment(s); n > 0 {
		return Comment, n
	}
	for _, operator := range longOperators {
		if s[0] == operator[0] && strings.HasPrefix(s, operator) {
			return Sign, len(operator)
		}
	}
	return Sign, 1
}

// longOperators have several characters. Each stands before any that it starts with.
var longOperators = [...]string{"<=>", "<=", ">=", "<>", "!=", "==", "<<", ">>", "||", "&&", "::", ":=", "=>", "->>", "->", "#>>", "#>", "@>", "<@"}

// marked reads what starts with ?, $, : or @. It returns 0 for a plain sign or word.
func (l *lexer) marked(s string) (Kind, int) {
	switch c := s[0]; {
	case c == '?' && l.has(MySQL):
		return Placeholder, 1
	case c == '?' && l.has(SQLite), c == '$' && l.has(Postgres) && isDigit(at(s, 1)):
		return Placeholder, span(s, 1, isDigit)
	case (c == '$' || c == ':' || c == '@') && l.has(SQLite) && isWordPart(at(s, 1)):
		return Placeholder, span(s, 1, isWordPart)
	case c == '@' && l.has(MySQL):
		return Variable, span(s, 1, func(c byte) bool { return isWordPart(c) || c == '@' })
	case c == '$' && l.has(Postgres): // $tag$ … $tag$
		if end := span(s, 1, func(c byte) bool { return isWordPart(c) && c != '$' }); at(s, end) == '$' {
			return String, through(s, end+1, s[:end+1])
		}
	}
	return 0, 0
}

// word reads a word, or a string that has a letter before it.
func (l *lexer) word(s string) (Kind, int) {
	if at(s, 1) == '\'' {
		switch letter := s[0] | 0x20; {
		case letter == 'x', letter == 'b' && !l.has(SQLite):
			return String, quoted(s, 1, false)
		case letter == 'e' && l.has(Postgres):
			return String, quoted(s, 1, true)
		}
	}
	return Word, span(s, 1, isWordPart)
}

// comment returns the length of the comment that s starts with, or 0.
func (l *lexer) comment(s string) int {
	switch mysql := l.has(MySQL); {
	case s[0] == '#' && mysql, strings.HasPrefix(s, "--") && (!mysql || at(s, 2) <= ' '): // in MySQL, 1--1 is 2
		return span(s, 1, func(c byte) bool { return c != '\n' && (c != '\r' || !l.has(Postgres)) })
	case l.versioned && strings.HasPrefix(s, "*/"):
		l.versioned = false
		return 2
	case !strings.HasPrefix(s, "/*"):
		return 0
	case mysql && (at(s, 2) == '!' || strings.HasPrefix(s, "/*M!")):
		l.versioned = true
		return span(s, strings.IndexByte(s, '!')+1, isDigit)
	case l.has(Postgres):
		return nestedComment(s)
	}
	return through(s, 2, "*/")
}

func nestedComment(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// number reads a number, or a word that starts with a digit, which MySQL allows.
func number(s string) (Kind, int) {
	if strings.HasPrefix(s, "0x") {
		return Number, span(s, 2, isWordPart)
	}
	whole := span(s, 0, isDigit)
	n := whole
	if at(s, n) == '.' {
		n = span(s, n+1, isDigit)
	}
	if at(s, n)|0x20 == 'e' {
		digits := n + 1
		if at(s, digits) == '+' || at(s, digits) == '-' {
			digits++
		}
		if isDigit(at(s, digits)) {
			n = span(s, digits, isDigit)
		}
	}
	if n == whole && isWordPart(at(s, n)) {
		return Word, span(s, n, isWordPart)
	}
	return Number, n
}

// quoted returns the offset after the quote that closes the one at open. A doubled quote closes nothing.
func quoted(s string, open int, backslashEscapes bool) int {
	for i := open + 1; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && backslashEscapes, c == s[open] && at(s, i+1) == c:
			i++
		case c == s[open]:
			return i + 1
		}
	}
	return len(s)
}

// through returns the offset after the first end that follows from, or the length of s.
func through(s string, from int, end string) int {
	if i := strings.Index(s[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(s)
}

// span returns the offset of the first byte, from i on, that fails a test.
func span(s string, i int, test func(byte) bool) int {
	for i < len(s) && test(s[i]) {
		i++
	}
	return i
}

// at returns a byte of s, or 0 past its end.
func at(s string, i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordPart(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}
