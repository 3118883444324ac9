package catalog

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// fold returns one spelling for all the names that mean the same table or schema.
func (r *reader) fold(name string) string {
	if r.db.TablesIgnoreCase {
		return strings.ToLower(name)
	}
	return name
}

func (r *reader) key(name schema.Name) schema.Name {
	return schema.Name{Schema: r.fold(name.Schema), Name: r.fold(name.Name)}
}

// table returns the table or view of that name, or nil if it is not being read.
func (r *reader) table(name schema.Name) *schema.Table { return r.tables[r.key(name)] }

// eachTable calls f with each row that is about a table that is being read.
func (r *reader) eachTable(rows []engine.Row, f func(*schema.Table, engine.Row)) {
	for _, row := range rows {
		if t := r.table(row.Name("table")); t != nil {
			f(t, row)
		}
	}
}

func (r *reader) addTables(tables []engine.Row, hasColumns func(schema.Name) bool) {
	named := map[schema.Name]bool{}
	for _, name := range r.scope.Tables {
		named[r.key(name)] = true
	}
	for _, row := range tables {
		name := row.Name("table")
		wanted := !row.Flag("is_partition")
		if len(named) > 0 {
			wanted = named[r.key(name)] || named[r.key(schema.Name{Name: name.Name})]
		}
		// MariaDB's catalog ignores case even where its names do not.
		if !wanted || !slices.Contains(r.db.Schemas, name.Schema) {
			continue
		}
		t := &schema.Table{
			Name:              name,
			ColumnsIgnoreCase: r.dialect.columnsIgnoreCase,
			Partitions:        int(row.Number("partitions")),
			Storage:           row.Text("storage"),
			Pinned:            row.Text("pinned"),
			RowSecurity:       row.Flag("row_security"),
		}
		switch {
		case row.Flag("is_view"):
			r.db.Views = append(r.db.Views, t)
		case hasColumns(name):
			r.db.Tables = append(r.db.Tables, t)
		default:
			r.gap(schema.Structure, name, "it showed no columns; it may have been created while the schema was being read")
			continue
		}
		r.tables[r.key(name)] = t
	}
}

func (r *reader) addColumns(rows []engine.Row) {
	r.eachTable(rows, func(t *schema.Table, row engine.Row) {
		c := &schema.Column{
			Name:       row.Text("column_name"),
			Type:       r.dialect.parseType(row.Text("type_sql")),
			Nullable:   row.Flag("is_nullable"),
			Default:    row.Text("default_sql"),
			Generated:  row.Flag("is_generated"),
			Virtual:    row.Flag("is_virtual"),
			Expression: row.Text("expression"),
			Invisible:  row.Flag("is_invisible"),
			Comment:    row.Text("comment"),
		}
		c.Type.Domain, c.Type.DomainRules = row.Name("domain"), row.Flag("domain_rules")
		c.Type.Charset = row.Text("charset")
		c.Type.Collation = row.Text("collation_name")
		c.Type.IgnoresCase = row.Flag("ignores_case")
		r.dialect.column(r, t, c, row)
		t.Columns = append(t.Columns, c)
		t.Unreadable = t.Unreadable || row.Flag("is_unreadable")
	})
}

// counter returns the counter of that name. A new one counts from 1 up to the greatest int64.
func (r *reader) counter(kind schema.CounterKind, name schema.Name) *schema.Counter {
	c := r.counters[name]
	if c == nil {
		c = &schema.Counter{Kind: kind, Name: name, Step: 1, Start: big.NewInt(1), Min: big.NewInt(1), Max: big.NewInt(math.MaxInt64)}
		r.counters[name] = c
		r.db.Counters = append(r.db.Counters, c)
	}
	return c
}

// feed records that the column takes its default from the counter.
func feed(counter *schema.Counter, t *schema.Table, c *schema.Column) {
	column := schema.ColumnName{Table: t.Name, Column: c.Name}
	c.Counter = counter
	counter.Feeds = append(counter.Feeds, column)
	if counter.Kind != schema.Sequence {
		counter.Owner = column
	}
}

// describeSequence fills a counter from a row with start_value, min_value,
// max_value, step and cycles.
func describeSequence(c *schema.Counter, row engine.Row) {
	c.Start, c.Min, c.Max = row.Big("start_value"), row.Big("min_value"), row.Big("max_value")
	c.Step, c.Cycles = row.Number("step"), row.Flag("cycles")
}

func indexNamed(t *schema.Table, name string) *schema.Index {
	for _, index := range t.Indexes {
		if index.Name == name {
			return index
		}
	}
	return nil
}

func (r *reader) addIndexes(rows []engine.Row) {
	r.eachTable(rows, func(t *schema.Table, row engine.Row) {
		index := indexNamed(t, row.Text("index_name"))
		if index == nil {
			index = &schema.Index{
				Name:       row.Text("index_name"),
				Primary:    row.Flag("is_primary"),
				Unique:     row.Flag("is_unique"),
				Clustered:  row.Flag("is_clustered"),
				Method:     row.Text("method"),
				Where:      row.Text("predicate"),
				Invalid:    row.Flag("is_invalid"),
				Special:    row.Flag("is_special"),
				Constraint: row.Flag("is_constraint"),
			}
			t.Indexes = append(t.Indexes, index)
		}
		if row.Flag("is_included") {
			index.Include = append(index.Include, row.Text("column_name"))
			return
		}
		index.Parts = append(index.Parts, schema.IndexPart{
			Column:     row.Text("column_name"),
			Expression: row.Text("expression"),
			Prefix:     int(row.Number("prefix")),
			Descending: row.Flag("is_descending"),
			Tailored:   row.Flag("is_tailored"),
		})
	})
}

func (r *reader) addForeignKeys(rows []engine.Row) {
	type identity struct {
		table schema.Name
		id    string
	}
	var keys []*schema.ForeignKey
	known := map[identity]*schema.ForeignKey{}
	for _, row := range rows {
		id := identity{row.Name("table"), row.Text("key_id")}
		key := known[id]
		if key == nil {
			key = &schema.ForeignKey{
				Name: row.Text("key_name"), Table: id.table, Parent: row.Name("parent"),
				OnUpdate: row.Text("on_update"), OnDelete: row.Text("on_delete"), Options: row.Text("options"),
			}
			known[id], keys = key, append(keys, key)
		}
		key.Columns = append(key.Columns, row.Text("column_name"))
		key.ParentColumns = append(key.ParentColumns, row.Text("parent_column"))
	}
	for _, key := range keys {
		if child := r.table(key.Table); child != nil {
			child.ForeignKeys = append(child.ForeignKeys, key)
		}
		if parent := r.table(key.Parent); parent != nil {
			parent.ReferencedBy = append(parent.ReferencedBy, key)
			// A foreign key may spell its parent's names in another case.
			key.Parent = parent.Name
			for i, name := range key.ParentColumns {
				if c := parent.Column(name); c != nil {
					key.ParentColumns[i] = c.Name
				}
			}
		}
	}
}

func (r *reader) addChecks(rows []engine.Row) {
	r.eachTable(rows, func(t *schema.Table, row engine.Row) { t.Checks = append(t.Checks, row.Text("clause")) })
}

// addDependants takes rows with kind, dependant_schema, dependant_name and column_name.
func (r *reader) addDependants(rows []engine.Row) {
	r.eachTable(rows, func(t *schema.Table, row engine.Row) {
		d := addDependant(t, schema.DependantKind(row.Text("kind")), row.Name("dependant"))
		if column := row.Text("column_name"); column != "" {
			d.Columns = append(d.Columns, column)
		}
	})
}

// addDependant returns the table's dependant of that kind and name, which it adds if need be.
func addDependant(t *schema.Table, kind schema.DependantKind, name schema.Name) *schema.Dependant {
	at := slices.IndexFunc(t.Dependants, func(d schema.Dependant) bool { return d.Kind == kind && d.Name == name })
	if at < 0 {
		at, t.Dependants = len(t.Dependants), append(t.Dependants, schema.Dependant{Kind: kind, Name: name})
	}
	return &t.Dependants[at]
}

// sort puts the result in an order that does not depend on the engine.
func (r *reader) sort() {
	byTable := func(a, b *schema.Table) int { return compareNames(a.Name, b.Name) }
	byKey := func(a, b *schema.ForeignKey) int {
		return cmp.Or(compareNames(a.Table, b.Table), slices.Compare(a.Columns, b.Columns), cmp.Compare(a.Name, b.Name))
	}
	slices.Sort(r.db.Schemas)
	slices.SortFunc(r.db.Tables, byTable)
	slices.SortFunc(r.db.Views, byTable)
	slices.SortFunc(r.db.Counters, func(a, b *schema.Counter) int { return compareNames(a.Name, b.Name) })
	for _, c := range r.db.Counters {
		slices.SortStableFunc(c.Feeds, func(a, b schema.ColumnName) int { return compareNames(a.Table, b.Table) })
	}
	for _, t := range r.tables {
		slices.SortFunc(t.Indexes, compareIndexes)
		slices.SortFunc(t.ForeignKeys, byKey)
		slices.SortFunc(t.ReferencedBy, byKey)
		slices.SortFunc(t.Dependants, func(a, b schema.Dependant) int { return compareNames(a.Name, b.Name) })
	}
}

func compareNames(a, b schema.Name) int {
	return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
}

func compareIndexes(a, b *schema.Index) int {
	switch {
	case a.Primary == b.Primary:
		return cmp.Compare(a.Name, b.Name)
	case a.Primary:
		return -1
	}
	return 1
}

// addIndexSize records the size of an index, and adds it to the table's IndexBytes.
func addIndexSize(t *schema.Table, name string, bytes schema.Estimate) {
	t.IndexBytes = schema.Estimate{Value: t.IndexBytes.Value + bytes.Value, Known: t.IndexBytes.Known && bytes.Known}
	if index := indexNamed(t, name); index != nil {
		index.Bytes = bytes
	}
}
