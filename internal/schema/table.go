package schema

import "slices"

// A Table is a table or a view. A partitioned table is one Table, whose figures
// are the sums over its partitions.
type Table struct {
	Name Name
	// Columns is in the table's own order.
	Columns []*Column
	// ColumnsIgnoreCase says that "ID" and "id" name the same column.
	ColumnsIgnoreCase bool
	// Indexes has the primary key first, and the others by name.
	Indexes []*Index
	// ForeignKeys are this table's references to others, and to itself.
	ForeignKeys []*ForeignKey
	// ReferencedBy are the foreign keys that refer to this table. Their own
	// tables may lie outside what was read.
	ReferencedBy []*ForeignKey
	// Dependants are the views, triggers and other objects that use this table.
	Dependants []Dependant
	// Checks has the conditions of the CHECK constraints.
	Checks []string
	// Pinned says why the server lets no column change its type, as in "is system-versioned". It is usually empty.
	Pinned string
	// Partitions is the number of partitions that hold rows, or 0 for a plain table.
	Partitions int
	// PartitionKey lists the columns that the table is partitioned by, at any level.
	PartitionKey []string
	// Inherits lists the parents under PostgreSQL's table inheritance.
	Inherits []Name
	// Definition has, on SQLite, the statements that create the table, and then its indexes and triggers.
	Definition []string
	// Storage is the storage engine on MySQL and MariaDB, such as "InnoDB".
	Storage string
	// Unreadable says that the session may not SELECT from the table.
	Unreadable bool
	// RowSecurity says that a policy may hide some of the rows from the session.
	RowSecurity bool

	// Rows is unknown where the engine has gathered no statistics.
	Rows Estimate
	// Bytes is the space that the rows take. That includes a clustered index.
	Bytes Estimate
	// IndexBytes is the space that all other indexes take.
	IndexBytes Estimate
}

// Column returns the column that a statement would mean by this name, or nil.
func (t *Table) Column(name string) *Column {
	for _, c := range t.Columns {
		if same(c.Name, name, t.ColumnsIgnoreCase) {
			return c
		}
	}
	return nil
}

// PrimaryKey returns the primary key's index, or nil if the table has none.
func (t *Table) PrimaryKey() *Index {
	for _, index := range t.Indexes {
		if index.Primary {
			return index
		}
	}
	return nil
}

// Sorts reports whether an index gives all of the column's values in order.
func (t *Table) Sorts(c *Column) bool {
	return slices.ContainsFunc(t.Indexes, func(index *Index) bool {
		usable := index.Method == "btree" && index.Where == "" && !index.Invalid && len(index.Parts) > 0
		return usable && index.Parts[0].Column == c.Name && index.Parts[0].Prefix == 0
	})
}

// A Column is one column of a table.
type Column struct {
	Name     string
	Type     Type
	Nullable bool
	// Default is the default as an SQL expression, or empty if there is none.
	Default string
	// OnUpdate is the expression of MySQL's ON UPDATE clause, or empty.
	OnUpdate string
	// Generated says that the engine computes the column, so no INSERT may set it.
	Generated bool
	// Virtual says that a generated column takes no space in the row.
	Virtual bool
	// Expression computes a generated column.
	Expression string
	// Invisible says that SELECT * leaves the column out.
	Invisible bool
	Comment   string
	// Counter numbers the rows that are inserted without a value, or is nil.
	Counter *Counter
}

// An Index is an index, or the primary key or UNIQUE constraint that it enforces.
type Index struct {
	Name    string
	Primary bool
	Unique  bool
	// Clustered says that the index holds the rows themselves, as InnoDB's
	// primary key does. Its Bytes are then part of the table's Bytes.
	Clustered bool
	// Method is in lower case: "btree", "hash", "gin", "fulltext" and so on.
	Method string
	// Parts are what the index is sorted by, in order.
	Parts []IndexPart
	// Include lists the columns that the index stores but is not sorted by.
	Include []string
	// Where is the condition of a partial index, or empty.
	Where string
	// Invalid says that the index's build failed or has not finished.
	Invalid bool
	// Constraint says that it belongs to a UNIQUE constraint of PostgreSQL.
	Constraint bool
	// Special says that it enforces a deferrable or an exclusion constraint of PostgreSQL.
	Special bool
	Bytes   Estimate
}

// An IndexPart is a column or an expression in an index.
type IndexPart struct {
	// Column is empty for an expression.
	Column     string
	Expression string
	// Prefix is the number of leading characters or bytes indexed, or 0 for all.
	Prefix     int
	Descending bool
	// Tailored says that PostgreSQL was given an operator class or a collation for it.
	Tailored bool
}

// Columns returns the names of the index's columns, or nil if any part is an expression.
func (i *Index) Columns() []string {
	var names []string
	for _, part := range i.Parts {
		if part.Column == "" {
			return nil
		}
		names = append(names, part.Column)
	}
	return names
}

// A ForeignKey says that Columns of Table refer to ParentColumns of Parent, pair by pair.
type ForeignKey struct {
	// Name is empty on SQLite, which does not show it.
	Name          string
	Table         Name
	Columns       []string
	Parent        Name
	ParentColumns []string
	// OnUpdate and OnDelete are "NO ACTION", "RESTRICT", "CASCADE", "SET NULL"
	// or "SET DEFAULT". They are empty where the session may not see them.
	OnUpdate, OnDelete string
	// Options has PostgreSQL's clauses MATCH FULL, DEFERRABLE, INITIALLY DEFERRED
	// and NOT VALID, those that apply, in that order.
	Options string
}

// A Dependant is an object that a change to a table could break.
type Dependant struct {
	Kind DependantKind
	Name Name
	// Columns lists the table's columns that it uses. Only PostgreSQL records them.
	Columns []string
}

// A DependantKind says what a [Dependant] is.
type DependantKind string

// The kinds of dependant.
const (
	View             DependantKind = "view"
	MaterializedView DependantKind = "materialized view"
	Trigger          DependantKind = "trigger"
	// These are PostgreSQL's alone.
	Rule        DependantKind = "rule"
	Policy      DependantKind = "policy"
	Publication DependantKind = "publication"
	Function    DependantKind = "function"
)

// RowKey returns the primary key, or else a unique index that serves as one, or nil.
func (t *Table) RowKey() *Index {
	for _, index := range t.Indexes {
		unfit := slices.ContainsFunc(index.Parts, func(part IndexPart) bool {
			c := t.Column(part.Column)
			return c == nil || c.Nullable || c.Virtual || part.Prefix > 0 || c.Type.Kind == Float
		})
		if index.Unique && index.Method != "hash" && !unfit {
			return index
		}
	}
	return nil
}
