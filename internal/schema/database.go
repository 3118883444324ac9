// Package schema describes a database as plain values: its tables, their
// columns, indexes and foreign keys, the counters that number their rows, and
// the views and triggers that depend on them.
//
// Pure functions of these values say what refers to a key ([References]), which
// columns change with it ([Graph.Family]), and what kind of key it is ([Judge]).
// The audit, the conversion, the benchmark and the plugin all ask them.
//
// It holds no SQL. Package engine fills these values from a live database, and
// a test can write them by hand. Names are spelled as the catalog has them,
// without quotes.
package schema

import "strings"

// A Name identifies a table, a view or a sequence. Schema is the schema on
// PostgreSQL, the database on MySQL and MariaDB, and "main" on SQLite.
type Name struct {
	Schema string
	Name   string
}

// String returns the name for a message. It is not quoted, so it is not SQL.
func (n Name) String() string {
	if n.Schema == "" {
		return n.Name
	}
	return n.Schema + "." + n.Name
}

// A Database is the part of a database that was read.
type Database struct {
	// SearchPath lists the schemas in which the session looks for a table
	// whose name has no schema, in order.
	SearchPath []string
	// Schemas lists the schemas that were read, empty ones included.
	Schemas []string
	// TablesIgnoreCase says that "Orders" and "orders" name the same table.
	TablesIgnoreCase bool

	// Tables is sorted by schema and name. It has no views and no partitions.
	Tables []*Table
	// Views has the views and materialized views, with their columns.
	Views []*Table
	// Counters has each counter once, even one that feeds no column or several.
	Counters []*Counter
	// Gaps lists what could not be read.
	Gaps []Gap
}

// Table returns the table or view that a statement would mean by this name, or
// nil. A name without a schema is looked up along the search path.
func (d *Database) Table(name Name) *Table {
	path := d.SearchPath
	if name.Schema != "" {
		path = []string{name.Schema}
	}
	for _, schema := range path {
		for _, list := range [][]*Table{d.Tables, d.Views} {
			for _, t := range list {
				if same(t.Name.Name, name.Name, d.TablesIgnoreCase) && same(t.Name.Schema, schema, d.TablesIgnoreCase) {
					return t
				}
			}
		}
	}
	return nil
}

func same(a, b string, ignoreCase bool) bool {
	return a == b || ignoreCase && strings.EqualFold(a, b)
}

// A Gap is something that could not be read, usually for want of a privilege.
// Whatever relies on it is unknown, and must not be reported as sound.
type Gap struct {
	Subject Subject
	// Object is the table or sequence concerned. It has only a Schema if the
	// gap concerns a whole schema, and is zero if it concerns everything.
	Object Name
	// Reason is a phrase for the user, with the remedy where there is one.
	Reason string
}

// A Subject is the kind of fact that a [Gap] leaves unknown.
type Subject string

// The subjects of gaps.
const (
	Structure  Subject = "structure"         // tables, columns, indexes or foreign keys
	Positions  Subject = "counter positions" // Counter.Next
	Sizes      Subject = "sizes"             // Table.Rows, Table.Bytes and Table.IndexBytes
	IndexSizes Subject = "index sizes"       // Index.Bytes
	Dependants Subject = "dependants"        // views and triggers
)

// An Estimate is a figure from the engine's statistics. The zero Estimate is unknown.
type Estimate struct {
	Value int64
	Known bool
}

// Estimated returns a known estimate.
func Estimated(value int64) Estimate { return Estimate{Value: value, Known: true} }
