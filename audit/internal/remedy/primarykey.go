package remedy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// AddPrimaryKey promotes a unique index that could serve, or else adds a numbered column.
func (m Maker) AddPrimaryKey(t *schema.Table) Remedy {
	var unique *schema.Index
	for _, index := range t.Indexes {
		if couldBePrimary(t, index) && (unique == nil || len(index.Parts) < len(unique.Parts)) {
			unique = index
		}
	}
	name := "id"
	for t.Column(name) != nil {
		name = "row_" + name
	}
	if m.sqlite() {
		item, first := m.Engine.Quote(name)+" INTEGER PRIMARY KEY", "The rowid becomes a column, which SELECT * returns and an INSERT without a list of columns must fill."
		if unique != nil {
			item, first = "PRIMARY KEY ("+m.Engine.QuoteList(unique.Columns())+")", "The unique columns become the primary key."
		}
		isRowID := unique != nil && len(unique.Parts) == 1 && strings.EqualFold(t.Column(unique.Parts[0].Column).Type.SQL, "INTEGER")
		return addToSQLite(t, item, isRowID).after(first)
	}
	cost := "It rebuilds the table, and may block writes while it does."
	if m.postgres() {
		cost = "It locks the table against reads and writes while it builds the index."
	}
	if unique != nil {
		return m.promote(t, unique, cost)
	}

	hasChildren := slices.ContainsFunc(m.DB.Tables, func(other *schema.Table) bool { return slices.Contains(other.Inherits, t.Name) })
	counted := slices.IndexFunc(t.Columns, func(c *schema.Column) bool { return c.Counter != nil && !c.Nullable })
	switch {
	case t.Partitions > 0 || len(t.PartitionKey) > 0:
		return none("a partitioned table's primary key must include the partition key, and only you know which columns are unique with it")
	case counted >= 0:
		return script("The SQL makes a primary key of the numbered column, and fails if a number repeats. "+cost,
			m.alter(t, "ADD PRIMARY KEY ("+m.Engine.Quote(t.Columns[counted].Name)+")"))
	case hasChildren:
		return none("other tables inherit from it, and would get the new column too")
	}
	if m.postgres() {
		return script("The SQL adds a numbered column, which SELECT * will return. It locks the table against reads and writes while it rewrites it.",
			m.alter(t, "ADD COLUMN "+m.Engine.Quote(name)+" bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY"))
	}
	return script("The SQL adds an invisible numbered column, so SELECT * and INSERT work as before. It rebuilds the table, and blocks writes while it does.",
		m.alter(t, "ADD COLUMN "+m.Engine.Quote(name)+" bigint NOT NULL INVISIBLE AUTO_INCREMENT PRIMARY KEY"))
}

// promote makes a unique index the primary key, and leaves no second index on the same columns where it can.
func (m Maker) promote(t *schema.Table, index *schema.Index, cost string) Remedy {
	name, key := m.Engine.Quote(index.Name), "PRIMARY KEY ("+m.Engine.QuoteList(index.Columns())+")"
	note := fmt.Sprintf("The SQL makes the unique index %s the primary key. ", index.Name)
	plain := !slices.ContainsFunc(index.Parts, func(part schema.IndexPart) bool { return part.Descending })
	switch {
	case plain && !m.postgres():
		return script(note+cost+" A query that names the index in a hint must name PRIMARY from then on.", m.alter(t, "DROP INDEX "+name, "ADD "+key))
	case plain && !index.Constraint && len(t.PartitionKey) == 0:
		return script(note+"It locks the table for a moment, and builds nothing.", m.alter(t, "ADD PRIMARY KEY USING INDEX "+name))
	case index.Constraint && !index.Special && len(index.Include) == 0 && len(t.ReferencedBy) == 0:
		return script(note+cost, m.alter(t, "DROP CONSTRAINT "+name, "ADD CONSTRAINT "+name+" "+key))
	}
	return script(fmt.Sprintf("The SQL makes a primary key of the columns of the unique index %s, which stays. %s", index.Name, cost), m.alter(t, "ADD "+key))
}

func couldBePrimary(t *schema.Table, index *schema.Index) bool {
	return index.Unique && !index.Invalid && index.Where == "" && len(index.Parts) > 0 &&
		!slices.ContainsFunc(index.Parts, func(part schema.IndexPart) bool {
			c := t.Column(part.Column)
			return c == nil || c.Nullable || c.Generated || part.Prefix > 0
		})
}
