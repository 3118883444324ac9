package meeting

import (
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine/sqltext"
)

var (
	setOperators = []string{"UNION", "INTERSECT", "EXCEPT"}
	verbs        = []string{"SELECT", "INSERT", "REPLACE", "UPDATE", "DELETE", "VALUES"}
	beforeList   = strings.Fields("ALL DISTINCT DISTINCTROW HIGH_PRIORITY STRAIGHT_JOIN SQL_CALC_FOUND_ROWS SQL_NO_CACHE")
	beforeTable  = strings.Fields("HIGH_PRIORITY LOW_PRIORITY DELAYED OR IGNORE REPLACE ABORT FAIL ROLLBACK INTO ONLY LATERAL")
)

// query reads a statement or a subquery. The result has the first part of a
// UNION before the next is read, so that a recursive query can refer to itself.
func (r *reader) query(l list, outer *scope, result *relation, names ...node) {
	for len(l) > 0 && !l[0].is(verbs...) && !l[0].is("WITH") && !l[0].isQuery() { // as after EXPLAIN or CREATE TABLE t AS
		l = l[1:]
	}
	if l.at(0).is("WITH") {
		l, outer = r.with(l[1:].skip("RECURSIVE"), outer)
	}
	if l.at(0).is("INSERT", "REPLACE") {
		result.include(r.insert(l[1:].skip(beforeTable...), outer))
		return
	}
	_, _, compares := l.cut("INTERSECT", "EXCEPT")
	for i, part := range slices.Collect(l.split(setOperators...)) {
		rows := r.block(part.skip("ALL", "DISTINCT"), outer)
		if i == 0 {
			result.include(rows)
			for _, list := range names {
				result.rename(list)
			}
			continue
		}
		if compares {
			r.meet(Searched, result.asValue(), rows.asValue(), nil)
		}
		result.unite(rows)
	}
}

// with reads common table expressions, and returns the statement that follows them.
func (r *reader) with(l list, outer *scope) (list, *scope) {
	s := &scope{outer: outer}
	for {
		head, rest, _ := l.cut("AS")
		if rest = rest.skip("NOT", "MATERIALIZED"); !rest.at(0).isParentheses() {
			return l, s
		}
		table := &relation{alias: head.at(0).lowerName()}
		s.common = append(s.common, table)
		r.query(*rest[0].inner, s, table, slices.DeleteFunc(slices.Clone(head), func(n node) bool { return !n.isParentheses() })...)
		if l = rest[1:]; !l.at(0).is(",") {
			return l, s
		}
		l = l[1:]
	}
}

// A clause is a keyword, in upper case, and what follows it.
type clause struct {
	keyword string
	body    list
}

func clausesOf(l list) []clause {
	var clauses []clause
	start := 0
	for i := 1; i <= len(l); i++ {
		if i == len(l) || startsClause(l, i) {
			clauses = append(clauses, clause{strings.ToUpper(l[start].Text), l[start+1 : i].skip("BY")})
			start = i
		}
	}
	return clauses
}

func startsClause(l list, i int) bool {
	switch n, next := l[i], l.at(i+1); {
	case n.is("FROM"):
		return !l[i-1].is("DISTINCT") // IS DISTINCT FROM
	case n.is("GROUP", "ORDER"):
		return next.is("BY") && !l[i-1].is("FOR") // USE INDEX FOR ORDER BY
	case n.is("FOR", "LOCK"):
		return next.is("UPDATE", "SHARE", "NO", "KEY", "IN")
	case n.is("WINDOW"): // which some engines allow as a name, as they do the next two
		return l.at(i + 2).is("AS")
	case n.is("OFFSET", "FETCH"):
		return next.Kind != sqltext.Sign && !next.is(reserved...) && l[i-1].Kind != sqltext.Sign && !l[i-1].is("AS")
	}
	return l[i].is("WHERE", "HAVING", "LIMIT", "SET", "RETURNING", "INTO")
}

// block reads a SELECT, an UPDATE, a DELETE or a VALUES that has no UNION.
func (r *reader) block(l list, outer *scope) (result relation) {
	if l.at(0).isQuery() {
		r.query(*l[0].inner, outer, &result)
		sorted := &scope{outer: outer, from: []relation{result}}
		r.clauses(clausesOf(l[1:]), sorted, sorted)
		return result
	}
	s, changed := &scope{outer: outer}, &scope{}
	clauses := clausesOf(l)
	var conditions []list
	for _, c := range clauses {
		if c.keyword == "FROM" || c.keyword == "UPDATE" {
			conditions = append(conditions, r.tables(c.body, s)...)
		}
		if c.keyword == "UPDATE" {
			changed.from = slices.Clone(s.from)
		}
	}
	for _, condition := range conditions {
		r.expression(condition, s)
	}
	return r.clauses(clauses, s, changed)
}

// clauses reads all but the tables. The columns of a SET belong to changed.
func (r *reader) clauses(clauses []clause, s, changed *scope) (result relation) {
	for _, c := range clauses {
		switch c.keyword {
		case "FROM", "UPDATE", "DELETE":
		case "SELECT", "RETURNING":
			result = r.selected(c.body, s)
		case "VALUES", "VALUE":
			result = r.values(c.body, s)
		case "SET":
			for assignment := range c.body.split(",") {
				column, value, _ := assignment.cut("=", ":=")
				r.meet(Assigned, r.term(column, changed), r.expression(value, s), nil)
			}
		default:
			inner := *s
			if c.keyword != "WHERE" || r.dialect == sqltext.SQLite {
				inner.listed, inner.listedFirst = &result, c.keyword == "HAVING" && r.dialect&sqltext.MySQL != 0
			}
			r.items(c.body, &inner)
		}
	}
	return result
}

// selected reads the list of a SELECT.
func (r *reader) selected(l list, s *scope) (result relation) {
	if l = l.skip(beforeList...); l.at(0).is("ON") { // DISTINCT ON (…)
		r.term(l[1:min(2, len(l))], s)
		l = l.from(2)
	}
	for item := range l.split(",") {
		last, before := item[len(item)-1], item.at(len(item)-2)
		if last.is("*") {
			for _, from := range s.from {
				if len(item) == 1 || from.alias == item.at(len(item)-3).lowerName() {
					result.include(from)
				}
			}
			continue
		}
		switch {
		case before.is("AS"):
			item = item[:len(item)-2]
		case last.isName() && len(item) > 1 && before.Kind != sqltext.Sign && (before.Kind != sqltext.Word || before.isName()):
			item = item[:len(item)-1]
		}
		field := r.expression(item, s).flat()
		for i := range field.columns {
			field.columns[i].SQL = ""
		}
		result.fields, result.names = append(result.fields, field), append(result.names, last.lowerName())
	}
	return result
}

// values reads the rows of a VALUES.
func (r *reader) values(l list, s *scope) (result relation) {
	for row := range l.split(",") {
		if row = row.skip("ROW"); !row.at(0).isParentheses() {
			continue
		}
		i := 0
		for item := range row[0].inner.split(",") {
			if i == len(result.fields) {
				result.fields, result.names = append(result.fields, flow{}), append(result.names, r.defaultName(i))
			}
			r.addItem(&result.fields[i], item, s)
			i++
		}
	}
	return result
}

// tables adds the relations of a FROM clause to the scope, and returns the conditions of its joins.
func (r *reader) tables(l list, s *scope) (conditions []list) {
	var shared list
	_, _, natural := l.cut("NATURAL")
	for i := 0; i+1 < len(l); i++ {
		if l[i].is("USING") && l[i+1].isParentheses() && !l[i+1].isQuery() { // a join's columns, and not a DELETE's tables
			shared = append(shared, *l[i+1].inner...)
			l = slices.Concat(l[:i], l[i+2:])
		}
	}
	for part := range l.split(",", "JOIN", "STRAIGHT_JOIN", "USING") {
		part, on, _ := part.trim("NATURAL", "LEFT", "RIGHT", "FULL", "INNER", "OUTER", "CROSS").cut("ON")
		conditions = slices.AppendSeq(conditions, on.split("ON"))
		visible := s.outer
		if part.at(0).is("LATERAL") {
			visible = s
		}
		var from relation
		switch part = part.skip(beforeTable...); {
		case len(part) == 0, part[0].Kind == sqltext.Sign:
			continue
		case part[0].isQuery():
			r.query(*part[0].inner, visible, &from)
			part = part[1:]
		case part[0].IsGroup(): // tables in parentheses
			conditions = append(conditions, r.tables(*part[0].inner, s)...)
			continue
		case part.at(part.dotted()).isParentheses(): // a function
			from.alias, from.others = part[0].lowerName(), r.items(*part[part.dotted()].inner, s).by(Computed)
			part = part[part.dotted()+1:]
		default:
			from, part = r.table(part, s)
		}
		if part.at(0).is("PARTITION") {
			part = part.from(2)
		}
		if part = part.skip("AS"); part.at(0).isName() || part.at(0).Kind == sqltext.String {
			if from.alias = part[0].lowerName(); part.at(1).isParentheses() {
				from.rename(part[1])
			}
		}
		s.from = append(s.from, from)
	}
	r.joinByName(s.from, shared, natural)
	return conditions
}

// joinByName has the values that a subquery lists meet the columns of the same name, as USING and NATURAL JOIN do.
func (r *reader) joinByName(joined []relation, shared list, natural bool) {
	for _, from := range joined {
		for i, name := range from.names {
			isShared := natural || slices.ContainsFunc(shared, func(n node) bool { return n.lowerName() == name })
			if isShared && len(from.fields[i].values) > 0 {
				r.meet(Searched, (&scope{from: joined}).column("", name), flow{}, nil)
			}
		}
	}
}

// table reads the name that starts a list, and returns the rest.
func (r *reader) table(l list, s *scope) (relation, list) {
	n := l.dotted()
	if common := s.commonTable(l[0].lowerName()); common != nil && n == 1 {
		return *common, l[n:]
	}
	table := Table{Schema: l.at(n - 3).lowerName(), Name: l[n-1].lowerName(), SQL: r.text(l[:n])}
	r.Tables = append(r.Tables, table)
	return relation{alias: table.Name, tables: []Table{table}}, l[n:]
}

// insert reads an INSERT, from the name of its table on.
func (r *reader) insert(l list, outer *scope) relation {
	if len(l) == 0 {
		return relation{}
	}
	into, rest := r.table(l, nil)
	name := into.tables[0].SQL
	for rest.at(0).is("AS", "PARTITION") {
		if rest[0].is("AS") {
			into.alias = rest.at(1).lowerName()
		}
		rest = rest.from(2)
	}
	var columns []list
	if rest.at(0).isParentheses() && !rest[0].isQuery() {
		columns, rest = slices.Collect(rest[0].inner.split(",")), rest[1:]
	}
	end := 0
	for end < len(rest) && !rest[end].is("RETURNING") && (!rest[end].is("ON") || !rest.at(end+1).is("CONFLICT", "DUPLICATE")) {
		end++
	}
	own := &scope{outer: outer, from: []relation{into}}
	var rows relation
	if source := rest[:end]; source.at(0).is("VALUES", "VALUE", "SET") {
		rows = r.clauses(clausesOf(source), own, own)
	} else {
		r.query(source, outer, &rows)
		name = "" // the columns cannot be named inside the query
	}
	for i, field := range rows.fields {
		column := Column{Name: AnyColumn, Tables: into.tables, Way: Computed}
		if i < len(columns) && len(rows.tables) == 0 {
			if column.Name, column.Way = columns[i][0].lowerName(), Unchanged; name != "" {
				column.SQL = name + "." + columns[i][0].Text
			}
		}
		r.meet(Inserted, flow{columns: []Column{column}}, field, nil)
	}

	// What follows is read as an UPDATE's clauses are.
	tail := slices.Clone(rest[end:])
	if before, _, found := tail.cut("UPDATE"); found && tail.at(1).is("DUPLICATE") {
		tail[len(before)].Text = "SET"
	}
	proposed := &scope{outer: outer, from: []relation{{alias: "excluded", tables: into.tables}}}
	for i, c := range clausesOf(tail) {
		if c.body = c.body.trim("DO", "UPDATE", "NOTHING"); i > 0 || c.keyword == "RETURNING" {
			rows = r.clauses([]clause{c}, &scope{outer: proposed, from: own.from}, own)
		}
	}
	return rows
}
