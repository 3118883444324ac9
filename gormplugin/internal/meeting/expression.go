package meeting

import (
	"slices"
	"strconv"
	"strings"

	"github.com/keywright/keywright/internal/engine/sqltext"
)

var (
	comparisons = strings.Fields("= == <> != < <= > >= <=> IN BETWEEN IS")
	patterns    = strings.Fields("LIKE ILIKE GLOB REGEXP RLIKE SIMILAR")
	containers  = strings.Fields("MEMBER @> <@")
	operators   = slices.Concat(comparisons, patterns, containers)
)

// What functions do with their arguments. Any other function computes something from them.
var (
	// These yield one of their arguments.
	passing = strings.Fields("COALESCE IFNULL NVL MIN MAX ANY_VALUE FIRST_VALUE LAST_VALUE VALUES VALUE LEAST GREATEST NULLIF CAST")
	// These compare their arguments with each other: whole, or one with the text of another, or with its items.
	comparing = strings.Fields("LEAST GREATEST MIN MAX NULLIF FIELD STRCMP")
	searching = strings.Fields("FIND_IN_SET INSTR LOCATE")
	unpacking = strings.Fields("ARRAY_POSITION JSON_CONTAINS")
	rewording = strings.Fields("LOWER UPPER LCASE UCASE TRIM LTRIM RTRIM CONCAT CONCAT_WS REPLACE SUBSTR SUBSTRING SUBSTRING_INDEX LEFT RIGHT")
	// The result of these is not their argument in another form, or is so on purpose.
	ending = strings.Fields("HEX UNHEX UUID_TO_BIN BIN_TO_UUID ENCODE DECODE COUNT LENGTH CHAR_LENGTH OCTET_LENGTH TYPEOF EXISTS " +
		"FIELD STRCMP FIND_IN_SET INSTR LOCATE ARRAY_POSITION JSON_CONTAINS")
)

// meet records that two flows meet. The comparison may be nil.
func (r *reader) meet(kind Kind, a, b flow, comparison list) {
	if len(a.row) > 0 && len(a.row) == len(b.row) {
		for i := range a.row {
			r.meet(kind, a.row[i], b.row[i], comparison)
		}
		return
	}
	if len(a.row)+len(b.row) > 0 {
		a, b = a.flat(), b.flat()
	}
	m := Meeting{Kind: kind, Columns: a.columns, Values: b.values}
	if kind != Assigned && kind != Inserted {
		m.Columns = append(slices.Clip(a.columns), b.columns...)
		m.Values = append(slices.Clip(b.values), a.values...)
	}
	if len(comparison) > 0 {
		m.Start, m.End = comparison[0].Start, comparison[len(comparison)-1].End()
	}
	if len(m.Columns) > 0 && len(m.Values) > 0 {
		r.Meetings = append(r.Meetings, m)
	}
}

// items reads expressions between commas, and returns what any of them yields.
func (r *reader) items(l list, s *scope) (all flow) {
	for item := range l.split(",") {
		r.addItem(&all, item, s)
	}
	return all
}

// addItem adds an expression to a flow. It is quick for the placeholders of a long list.
func (r *reader) addItem(f *flow, item list, s *scope) {
	if len(item) == 1 && item[0].Kind == sqltext.Placeholder && f.row == nil {
		f.values = append(f.values, r.read(item[0]))
		return
	}
	f.add(r.expression(item, s))
}

// expression reads one expression. A condition yields nothing.
func (r *reader) expression(l list, s *scope) flow {
	start, between := 0, false
	for i, n := range l {
		switch {
		case n.is("BETWEEN"):
			between = true
		case n.is("AND") && between:
			between = false
		case n.is("AND", "OR", "XOR", "&&"), n.is("||") && r.dialect&sqltext.MySQL != 0:
			r.comparison(l[start:i], s)
			start = i + 1
		}
	}
	if f := r.comparison(l[start:], s); start == 0 {
		return f
	}
	return flow{}
}

// comparison reads an expression that has no AND or OR, except that of a BETWEEN.
func (r *reader) comparison(l list, s *scope) flow {
	l = l.skip("NOT", "DISTINCT").trim("ASC", "DESC")
	left, rest, found := l.cut(operators...)
	if !found {
		return r.term(l, s)
	}
	if len(left) == 1 && left[0].Text[0] == '"' { // a name, so MySQL must have ANSI_QUOTES
		left = list{left[0]}
		left[0].Kind = sqltext.QuotedName
	}
	operator, a := l[len(left)], r.term(left.trim("NOT"), s)
	right, further, chained := rest.cut(operators...)
	whole := l[:len(left)+1+len(right)]
	var b flow
	switch right = right.skip("NOT", "DISTINCT", "FROM", "SYMMETRIC", "TO", "OF"); {
	case operator.is("IN") && len(right) == 1 && right[0].isParentheses() && !right[0].isQuery():
		b = r.items(*right[0].inner, s)
	case operator.is("IN") && len(right) == 1 && right[0].isName() && s.commonTable(right[0].lowerName()) != nil:
		b = s.commonTable(right[0].lowerName()).asValue()
	default:
		right, _, _ = right.cut("ESCAPE")
		for bound := range right.split("AND") {
			b.add(r.term(bound, s))
		}
	}
	switch {
	case operator.is(patterns...):
		r.meet(Matched, a, b, whole)
	case operator.is(containers...):
		r.meet(Compared, a, b.by(Computed), whole)
	default:
		r.meet(Compared, a, b, whole)
	}
	for chained { // as in id = ? IS TRUE. The engines differ in which pair of a = b > c they compare.
		right, further, chained = further.cut(operators...)
		a, b = b, r.term(right, s)
		if len(b.columns)+len(b.values) > 0 {
			r.meet(Searched, a.by(Computed), b, nil)
		}
	}
	return flow{}
}

// term reads operands, and any operators between them, such as + or ::.
func (r *reader) term(l list, s *scope) (f flow) {
	way, operands := Unchanged, 0
	for l = l.skip("+"); len(l) > 0; {
		n, length := l[0], 1
		switch {
		case n.is("::", "AS"):
			if operands != 1 || way != Unchanged {
				way = Computed
			} else if way = castTo(l[1:]); way != Computed {
				l = nil
				continue
			}
			fallthrough
		case n.is("COLLATE", "OVER", "FILTER", "NULLS") && operands > 0:
			if length = 2; l.at(1).IsGroup() { // a window or a filter, which can have conditions
				r.group(l[1], s)
			}
		case n.is("BINARY", "ASC", "DESC"), n.Kind == sqltext.Word && n.Text[0] == '_' && l.at(1).Kind == sqltext.String: // _utf8'text'
		case n.is("||"):
			way = max(way, Reworded)
		case n.Kind == sqltext.Sign:
			way = Computed
		default:
			var operand flow
			operand, length = r.operand(l, s)
			f.add(operand)
			operands++
		}
		l = l.from(length)
	}
	if way == Unchanged && operands > 1 {
		way = Computed
	}
	if way != Unchanged {
		return f.by(way)
	}
	return f
}

// castTo returns what a cast does, given all that follows its AS or ::. One to an integer keeps every digit.
func castTo(l list) Way {
	switch name, rest := l.at(0), l.from(1); {
	case name.is("SIGNED", "UNSIGNED", "INT", "INTEGER", "BIGINT", "INT8") && len(rest.skip("INT", "INTEGER")) == 0:
		return Unchanged
	case name.is("CHAR", "VARCHAR", "TEXT") && (len(rest) == 0 || len(rest) == 1 && rest[0].isParentheses()):
		return Reworded
	}
	return Computed
}

// operand reads what starts the list, and returns its length too.
func (r *reader) operand(l list, s *scope) (flow, int) {
	switch n, length := l[0], l.dotted(); {
	case n.Kind == sqltext.Placeholder, n.Kind == sqltext.String && length == 1:
		return flow{values: []Value{r.read(n)}}, 1
	case n.Kind == sqltext.Number:
		return flow{values: []Value{{Token: n.Token, Arg: -1}}}, 1
	case n.IsGroup():
		return r.group(n, s), 1
	case l.at(length).IsGroup():
		return r.call(l[:length+1], s), length + 1
	case !n.isName() && length == 1:
		return flow{}, 1
	default:
		f := s.column(l.at(length-3).lowerName(), l[length-1].lowerName())
		for i := range f.columns {
			if f.columns[i].SQL = ""; len(f.columns) == 1 && len(f.values) == 0 && f.columns[i].Way == Unchanged {
				f.columns[i].SQL = r.text(l[:length])
			}
		}
		if r.dialect == sqltext.SQLite && length == 1 && n.Text[0] == '"' { // a string, if no column has the name
			f.values = append(f.values, Value{Token: n.Token, Arg: -1, Way: Computed})
		}
		return f, length
	}
}

// group reads a subquery, a CASE, a row, or an expression in parentheses.
func (r *reader) group(n node, s *scope) flow {
	switch {
	case n.isQuery():
		var result relation
		r.query(*n.inner, s, &result)
		return result.asValue()
	case n.Text[0] == '[':
		return r.items(*n.inner, s)
	case n.Text[0] != '(':
		return r.choice(*n.inner, s)
	}
	row := r.arguments(n, s)
	if len(row) == 1 {
		return row[0]
	}
	return flow{row: row}
}

func (r *reader) arguments(group node, s *scope) (row []flow) {
	if group.isQuery() {
		return []flow{r.group(group, s)}
	}
	arguments, clauses, _ := group.inner.cut("WHERE", "BY") // of a filter, a window or an ordered aggregate
	for item := range arguments.trim("PARTITION", "ORDER").split(",") {
		row = append(row, r.expression(item, s))
	}
	for clause := range clauses.split("BY", "ROWS", "RANGE", "GROUPS", "SEPARATOR") {
		r.items(clause.trim("ORDER"), s)
	}
	return row
}

// choice reads the inside of a CASE.
func (r *reader) choice(l list, s *scope) (results flow) {
	subject, rest, _ := l.cut("WHEN")
	rest, otherwise, _ := rest.cut("ELSE")
	var cases flow
	for branch := range rest.split("WHEN") {
		when, then, _ := branch.cut("THEN")
		cases.add(r.expression(when, s))
		results.add(r.expression(then, s))
	}
	if len(subject) > 0 {
		r.meet(Searched, r.expression(subject, s), cases, nil)
	}
	results.add(r.expression(otherwise, s))
	return results
}

// call reads a function's name and its arguments.
func (r *reader) call(l list, s *scope) flow {
	name, group := l[len(l)-2], l[len(l)-1]
	args := flow{row: r.arguments(group, s)}
	switch {
	case name.is(comparing...):
		r.meet(Searched, args, flow{}, nil)
	case name.is(searching...):
		r.meet(Searched, args.by(Reworded), flow{}, nil)
	case name.is(unpacking...):
		r.meet(Searched, args.by(Computed), flow{}, nil)
	}
	switch {
	case name.is(ending...):
		return flow{}
	case name.is("ROW"):
		return args
	case name.is("IF", "IIF", "ELT") && len(args.row) > 0:
		args.row = args.row[1:]
	case name.is("LAG", "LEAD", "NTH_VALUE") && len(args.row) > 1:
		args.row = slices.Delete(args.row, 1, 2)
	case name.is("ANY", "SOME", "ALL") && (group.isQuery() || group.inner.at(0).is("ARRAY")):
	case name.is(rewording...):
		return args.by(Reworded)
	case !name.is(passing...) && !name.is("ARRAY"):
		return args.by(Computed)
	}
	f := args.flat()
	for i := range f.columns {
		f.columns[i].SQL = "" // outside MAX(id), a HAVING cannot name id
	}
	return f
}

// defaultName returns the name that the engine gives to a column of VALUES.
func (r *reader) defaultName(i int) string {
	if r.dialect&sqltext.MySQL != 0 {
		return "column_" + strconv.Itoa(i)
	}
	return "column" + strconv.Itoa(i+1)
}
