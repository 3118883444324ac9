package meeting

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/keywright/keywright/internal/engine/sqltext"
)

// A node is a token, or a group: (…), […] or CASE … END.
type node struct {
	sqltext.Token
	arg   int   // of a placeholder, and -1 for a string
	value int   // the index of either among the reader's unread values
	inner *list // of a group
}

// A list is the nodes that lie side by side in a statement or in a group.
type list []node

// deepest bounds the recursion. The engines refuse statements that nest as deep.
const deepest = 2000

// tree returns the nodes of the whole text, and counts its arguments.
func (r *reader) tree() list {
	nodes := make(list, 0, len(r.sql)/4)
	var open []int // indexes of nodes
	named := map[string]int{}
	for t := range r.dialect.Code(r.sql) {
		n := node{Token: t}
		nodes.settleLast(t)
		switch last := len(open) - 1; {
		case t.Kind == sqltext.Placeholder, t.Kind == sqltext.String:
			if n.arg, n.value = -1, len(r.unread); t.Kind == sqltext.Placeholder {
				n.arg = r.argOf(t.Text, named)
			}
			r.unread = append(r.unread, Value{Token: t, Arg: n.arg})
		case t.Kind == sqltext.Word && (t.Is("MEMBER") || nodes.at(len(nodes)-1).Is(".")):
			n.Kind = sqltext.QuotedName // so t.end is no keyword
		case t.Is("(", "[", "CASE") && last < deepest:
			open = append(open, len(nodes))
		case last >= 0 && closes(t, nodes[open[last]]):
			start, inner := nodes[open[last]].Start, slices.Clone(nodes[open[last]+1:])
			n = node{Token: sqltext.Token{Kind: sqltext.Group, Text: r.sql[start:t.End()], Start: start}, inner: &inner}
			nodes, open = nodes[:open[last]], open[:last]
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// settleLast decides by the next token whether the last word is a name. Each
// engine allows some keywords as names, as in filter.id or partition = 1.
func (l list) settleLast(next sqltext.Token) {
	last := len(l) - 1
	if next.Kind == sqltext.Word && l.at(last).is("NOT") {
		last--
	}
	switch n := l.at(last); {
	case n.Is("MEMBER") && next.Is("OF"):
		l[last].Kind = sqltext.Word
	case n.Kind != sqltext.Word:
	case next.Is(".") && next.Start == n.End(), next.Is(comparisons...) && !n.is("NULL", "TRUE", "FALSE", "LOCK", "CASE"):
		l[last].Kind = sqltext.QuotedName
	}
}

func closes(t sqltext.Token, opener node) bool {
	if opener.Kind == sqltext.Word {
		return t.Is("END")
	}
	return t.Is(")", "]")
}

// argOf returns the index of a placeholder's argument. GORM passes named ones by position.
func (r *reader) argOf(placeholder string, named map[string]int) int {
	arg := r.Args
	if len(placeholder) > 1 {
		if n, err := strconv.ParseUint(placeholder[1:], 10, 24); err == nil && n > 0 {
			arg = int(n) - 1
		} else if earlier, ok := named[placeholder]; ok {
			arg = earlier
		} else {
			named[placeholder] = arg
		}
	}
	r.Args = max(r.Args, arg+1)
	return arg
}

// is reports whether the node is one of the keywords or signs.
func (n node) is(words ...string) bool {
	return (n.Kind == sqltext.Word || n.Kind == sqltext.Sign) && n.Is(words...)
}

func (n node) isParentheses() bool { return n.IsGroup() && n.Text[0] == '(' }

// isQuery reports whether the node is a statement in parentheses.
func (n node) isQuery() bool {
	if !n.isParentheses() {
		return false
	}
	first, second := n.inner.at(0), n.inner.at(1)
	return first.is("SELECT", "WITH", "VALUES") || first.isQuery() && (len(*n.inner) == 1 || second.is(setOperators...) || second.is("ORDER", "LIMIT"))
}

// isName reports whether the node can name a table, a column or an alias.
func (n node) isName() bool {
	return n.Kind == sqltext.QuotedName || n.Kind == sqltext.Word && !n.is(reserved...)
}

var reserved = strings.Fields("AND OR XOR NOT IS IN LIKE BETWEEN NULL TRUE FALSE DEFAULT AS ON USING USE FORCE IGNORE INDEXED " +
	"PARTITION SET SELECT VALUES DISTINCT FROM COLLATE BINARY INTERVAL DIV MOD OVER")

func (n node) lowerName() string { return strings.ToLower(n.Name()) }

// at returns the zero node past either end.
func (l list) at(i int) node {
	if i < 0 || i >= len(l) {
		return node{}
	}
	return l[i]
}

// from returns the nodes from i on, or none.
func (l list) from(i int) list { return l[min(i, len(l)):] }

// skip leaves out the words at the start.
func (l list) skip(words ...string) list {
	for l.at(0).is(words...) {
		l = l[1:]
	}
	return l
}

// trim leaves out the words at the end.
func (l list) trim(words ...string) list {
	for l.at(len(l) - 1).is(words...) {
		l = l[:len(l)-1]
	}
	return l
}

// cut returns what stands before and after the first of the words.
func (l list) cut(words ...string) (before, after list, found bool) {
	for i := range l {
		if l[i].is(words...) {
			return l[:i], l[i+1:], true
		}
	}
	return l, nil, false
}

// split yields what stands between the words, unless that is nothing.
func (l list) split(words ...string) iter.Seq[list] {
	return func(yield func(list) bool) {
		for rest := l; len(rest) > 0; {
			var part list
			if part, rest, _ = rest.cut(words...); len(part) > 0 && !yield(part) {
				return
			}
		}
	}
}

// dotted returns the number of nodes in the name, such as a.b.c or a.*, that starts the list.
func (l list) dotted() int {
	n := 1
	for l.at(n).is(".") && n+1 < len(l) {
		n += 2
	}
	return n
}

// text returns the SQL of a list that has nodes.
func (r *reader) text(l list) string { return r.sql[l[0].Start:l[len(l)-1].End()] }
