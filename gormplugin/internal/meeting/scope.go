package meeting

import "slices"

// A flow is the columns and the values that an expression can yield.
type flow struct {
	columns []Column
	values  []Value
	// row has a flow for each field of a row, such as (a, b). The other fields are then empty.
	row []flow
}

// add makes f yield what g does too. Rows of one length stay rows.
func (f *flow) add(g flow) {
	if len(g.row) > 0 && len(f.row)+len(f.columns)+len(f.values) == 0 {
		f.row = make([]flow, len(g.row))
	}
	if len(f.row) != len(g.row) {
		*f, g = f.flat(), g.flat()
	}
	for i := range g.row {
		f.row[i].add(g.row[i])
	}
	f.columns, f.values = append(f.columns, g.columns...), append(f.values, g.values...)
}

// flat returns a copy that is no row.
func (f flow) flat() flow {
	all := flow{columns: slices.Clone(f.columns), values: slices.Clone(f.values)}
	for _, field := range f.row {
		all.add(field.flat())
	}
	return all
}

// by returns the flow after a function or an operator has changed it.
func (f flow) by(way Way) flow {
	f = f.flat()
	for i := range f.columns {
		f.columns[i].Way = way
	}
	for i := range f.values {
		f.values[i].Way = way
	}
	return f
}

// A relation is what a query yields, or what a FROM clause reads.
type relation struct {
	alias string // in lower case
	// fields are the columns that a query lists, and names has the name of each, or "".
	fields []flow
	names  []string
	// tables are stored ones whose columns it has too: a table itself, or those behind a *.
	tables []Table
	// others is what any other name yields, as that of a table function does.
	others flow
}

// include adds the columns of another relation, as a * does.
func (r *relation) include(other relation) {
	r.fields, r.names = append(r.fields, other.fields...), append(r.names, other.names...)
	r.tables = append(r.tables, other.tables...)
	r.others.add(other.others)
}

// unite adds the rows of a later part of a UNION.
func (r *relation) unite(other relation) {
	for i, field := range other.fields {
		if len(r.tables)+len(other.tables) > 0 || i >= len(r.fields) { // a * hides the positions
			r.fields, r.names = append(r.fields, field), append(r.names, other.names[i])
			continue
		}
		r.fields[i] = r.fields[i].flat()
		r.fields[i].add(field)
	}
	r.tables = append(r.tables, other.tables...)
}

// rename gives the fields the names in a list, as in AS v (a, b).
func (r *relation) rename(names node) {
	r.names = slices.Clone(r.names)
	if len(r.tables) > 0 { // a * hides the positions
		r.others = r.others.flat()
		r.others.add(flow{columns: []Column{{Name: AnyColumn, Tables: r.tables, Way: Computed}}})
	}
	for i, name := range slices.Collect(names.inner.split(",")) {
		if i < len(r.names) {
			r.names[i] = name[0].lowerName()
		}
	}
}

// field returns what the query lists under a name.
func (r *relation) field(name string) (f flow, found bool) {
	for i := range r.names {
		if r.names[i] == name {
			f.add(r.fields[i])
			found = true
		}
	}
	return f, found
}

// asValue returns the flow of a subquery in an expression.
func (r *relation) asValue() flow {
	if len(r.fields) == 1 {
		return r.fields[0]
	}
	f := flow{row: r.fields}
	if len(r.tables) > 0 {
		f = f.flat()
		f.columns = append(f.columns, Column{Name: AnyColumn, Tables: r.tables, Way: Computed})
	}
	return f
}

// A scope has the relations that the names in one query can refer to.
type scope struct {
	outer *scope
	from  []relation
	// common are the common table expressions. One that is still being read has no columns yet.
	common []*relation
	// listed is the query's own result, in the clauses that can use its aliases.
	listed *relation
	// listedFirst says that an alias hides a column of the same name.
	listedFirst bool
}

// column returns what a name yields. The qualifier may be empty.
func (s *scope) column(qualifier, name string) (f flow) {
	stored := Column{Name: name}
	for depth, settled := 0, false; s != nil && !settled; s, depth = s.outer, depth+1 {
		if s.listed != nil && qualifier == "" {
			aliased, found := s.listed.field(name)
			if f.add(aliased); found && s.listedFirst {
				break
			}
		}
		for _, from := range s.from {
			if qualifier != "" && from.alias != qualifier {
				continue
			}
			field, found := from.field(name)
			f.add(field)
			f.add(from.others)
			for _, table := range from.tables {
				table.Depth = depth
				stored.Tables = append(stored.Tables, table)
			}
			settled = settled || found || qualifier != ""
		}
	}
	if len(stored.Tables) > 0 {
		f.columns = append(f.columns, stored)
	}
	return f.distinct()
}

// distinct leaves out repeats, which would otherwise double with each query that another reads twice.
func (f flow) distinct() (once flow) {
	f = f.flat()
	for _, c := range f.columns {
		if !slices.ContainsFunc(once.columns, func(o Column) bool { return o.Name == c.Name && o.Way == c.Way && slices.Equal(o.Tables, c.Tables) }) {
			once.columns = append(once.columns, c)
		}
	}
	slices.SortStableFunc(f.values, func(a, b Value) int { return a.Start - b.Start })
	once.values = slices.Compact(f.values)
	return once
}

// commonTable returns the common table expression of a name, or nil.
func (s *scope) commonTable(name string) *relation {
	for ; s != nil; s = s.outer {
		for _, r := range s.common {
			if r.alias == name && len(r.fields)+len(r.tables) > 0 {
				return r
			}
		}
	}
	return nil
}
