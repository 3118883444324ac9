package sqlite

import (
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine/sqltext"
)

// A rowIDQuestion asks whether a definition of SQLite's may rely on one table's rowid.
// Where the text leaves that open, the answer is yes.
type rowIDQuestion struct {
	Table string
	// IsColumn reports whether Table has a column of this name, which hides the rowid.
	IsColumn func(name string) bool
	// Indexes are the full-text indexes that read their text from Table.
	Indexes []string
}

// words are a statement's tokens in lower case, without quotes or comments. A string keeps its first quote.
type words []string

func splitWords(sql string) words {
	var all words
	for t := range sqltext.SQLite.Code(sql) {
		word := strings.ToLower(t.Name())
		if t.Kind == sqltext.String {
			word = "'" + word
		}
		all = append(all, word)
	}
	return all
}

// at returns a word, or "" past either end.
func (w words) at(i int) string {
	if i < 0 || i >= len(w) {
		return ""
	}
	return w[i]
}

// is reports whether a word is a name. SQLite also takes a string for a table's name.
func (w words) is(i int, name string) bool {
	return strings.EqualFold(strings.TrimPrefix(w.at(i), "'"), name)
}

// inserted returns the table that a statement inserts into, and where its list of columns starts and ends.
func (w words) inserted() (table string, from, to int) {
	at := slices.Index(w, "into") + 1
	if at == 0 {
		return "", 0, 0
	}
	if w.at(at+1) == "(" {
		from, to = at+2, at+slices.Index(w[at:], ")")
	}
	return strings.TrimPrefix(w.at(at), "'"), from, max(from, to)
}

// UsedBy answers for the CREATE statement of a view or a trigger, or of Table or one of its indexes.
// Owner is the table that the object belongs to.
func (q rowIDQuestion) UsedBy(create, owner string) bool {
	own, rest := strings.EqualFold(owner, q.Table), splitWords(create)
	// In a trigger, last_insert_rowid() is that of the last insert, which at first is the one that fired it.
	lastInsert := owner
	for len(rest) > 0 {
		end := slices.IndexFunc(rest, func(word string) bool { return word == ";" || word == "begin" })
		if end < 0 {
			end = len(rest) - 1
		}
		statement := rest[:end+1]
		rest = rest[end+1:]
		if slices.Contains(statement, "last_insert_rowid") && strings.EqualFold(lastInsert, q.Table) || q.usedIn(statement, own) {
			return true
		}
		if table, _, _ := statement.inserted(); table != "" {
			lastInsert = table
		}
	}
	return false
}

func (q rowIDQuestion) isRowID(word string) bool {
	return (word == "rowid" || word == "_rowid_" || word == "oid") && !q.IsColumn(word)
}

// usedIn answers for one statement. Own says that NEW and OLD are rows of Table.
func (q rowIDQuestion) usedIn(w words, own bool) bool {
	into, from, to := w.inserted()
	// An index that is given no rowid counts its rows itself, as the table did.
	isIndex := slices.ContainsFunc(q.Indexes, func(name string) bool { return strings.EqualFold(name, into) })
	if isIndex && !slices.ContainsFunc(w[from:to], func(word string) bool { return q.isRowID(word) || word == "docid" || word == into }) {
		return true
	}
	var names []string // of Table, with whatever follows it, which may be an alias
	for i := range w {
		if w.is(i, q.Table) {
			alias := ""
			if w.at(i+1) == "as" {
				alias = w.at(i + 2)
			}
			names = append(names, w[i], w.at(i+1), alias)
		}
	}
	depth := 0
	for i := 0; i < len(w); i++ {
		switch qualifier := w.at(i - 2); {
		case w[i] == "(":
			depth++
		case w[i] == ")":
			depth--
		case !q.isRowID(w[i]):
		case w.at(i-1) == ".":
			if slices.Contains(names, qualifier) || own && (qualifier == "new" || qualifier == "old") {
				return true
			}
		case from <= i && i < to && !strings.EqualFold(into, q.Table):
		case own && depth == 0 && w.findsOwnRow(i, q.Table):
			i += 4
		case names != nil:
			return true
		}
	}
	return false
}

// findsOwnRow reports whether the rowid at i is that of UPDATE table … WHERE rowid = new.rowid, which stays right.
func (w words) findsOwnRow(i int, table string) bool {
	return w.at(0) == "update" && w.is(1, table) && w.at(i-1) == "where" && w.at(i+1) == "=" && w.at(i+2) == "new" && w.at(i+4) == w[i]
}
