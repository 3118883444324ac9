// Package shape describes the table that the benchmark fills: its columns and
// indexes, how wide the values are, and in which order they arrive. A shape
// holds no values. A [Maker] makes up rows that fit it.
package shape

import (
	"math"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// A Table is the shape of one table.
type Table struct {
	// Copied says that the shape was taken from a user's table.
	Copied  bool
	Columns []Column
	// Composite has the parts of a primary key of several columns, one of which
	// has the role Key. It is nil if that column is the whole key.
	Composite []schema.IndexPart
	Indexes   []Index // all but the primary key
}

// A Column is the shape of one column.
type Column struct {
	Name      string
	Role      Role
	Type      schema.Type
	Nullable  bool
	NullShare float64
	// Lengths is a sorted sample of the values' lengths: bytes of text and
	// binary, and digits of numbers.
	Lengths []int
	Pattern
}

// A Role says whether a column changes with the kind of key.
type Role int

// The roles of a column.
const (
	Data      Role = iota
	Key            // the primary key, or the part of it that numbers the rows
	Reference      // holds the key of a recent row of the same table
)

// A Pattern says how a column's values follow each other.
type Pattern struct {
	Order Order
	// Values is the size of a Pooled column's pool.
	Values int64
	// Run is the mean number of rows in a run of Rising or Counting values. It is at least 1.
	Run float64
	// A share Late of Rising values belongs, on average, Lag rows further back.
	Late, Lag float64
}

// An Order is a kind of [Pattern].
type Order int

// The orders in which values arrive.
const (
	Scattered Order = iota // each is new, and sorts anywhere: an email address
	Pooled                 // each is drawn from a fixed set: a customer's number
	Rising                 // each run of equal values is above the last: a time of creation
	Counting               // each run counts up from the start: a line's number in an order
)

// An Index is a B-tree index.
type Index struct {
	Name    string
	Parts   []schema.IndexPart
	Include []string
	Unique  bool
	// Flag names the column that is true in the rows of a partial index.
	Flag string
}

// Accounts is the number of distinct values of the standard table's account_id.
const Accounts = 10_000

// PayloadBytes is the length of the standard table's payload.
const PayloadBytes = 100

// Standard returns the benchmark's own table. timeSQL is the engine's type for
// a time in microseconds.
func Standard(timeSQL string) Table {
	t := Table{Columns: []Column{
		{Name: "id", Role: Key},
		{Name: "account_id", Type: schema.Type{SQL: "bigint", Kind: schema.Integer, Bytes: 8}, Pattern: Pattern{Order: Pooled, Values: Accounts}},
		{Name: "parent_id", Role: Reference},
		{Name: "created_at", Type: schema.Type{SQL: timeSQL, Kind: schema.Time}, Pattern: Pattern{Order: Rising, Run: 1}},
		{Name: "payload", Type: schema.Type{SQL: "varchar(100)", Kind: schema.Text, Length: PayloadBytes}, Lengths: []int{PayloadBytes}},
	}}
	for _, name := range []string{"account_id", "created_at", "parent_id"} {
		t.Indexes = append(t.Indexes, Index{Name: name, Parts: []schema.IndexPart{{Column: name}}})
	}
	return t
}

// Column returns the column of that name, or nil, as for an index's expression.
func (t Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// Key returns the column that holds each kind of key in turn.
func (t Table) Key() Column {
	return t.Columns[slices.IndexFunc(t.Columns, func(c Column) bool { return c.Role == Key })]
}

// Primary returns the primary key's index.
func (t Table) Primary() Index {
	if t.Composite != nil {
		return Index{Parts: t.Composite, Unique: true}
	}
	return Index{Parts: []schema.IndexPart{{Column: t.Key().Name}}, Unique: true}
}

// AllIndexes returns the primary key's index, and then the others.
func (t Table) AllIndexes() []Index { return append([]Index{t.Primary()}, t.Indexes...) }

// Columns lists what the index is sorted by, for a reader.
func (index Index) Columns() string {
	var columns []string
	for _, part := range index.Parts {
		columns = append(columns, part.Column+part.Expression)
	}
	return strings.Join(columns, ", ")
}

// Has reports whether the index is sorted by the column.
func (index Index) Has(column string) bool {
	return slices.ContainsFunc(index.Parts, func(part schema.IndexPart) bool { return part.Column == column })
}

// Indexed reports whether any index is sorted by the column.
func (t Table) Indexed(column string) bool {
	return Index{Parts: t.Composite}.Has(column) || slices.ContainsFunc(t.Indexes, func(index Index) bool { return index.Has(column) })
}

// Share returns the share of the rows that an index holds.
func (t Table) Share(index Index) float64 {
	if index.Flag == "" {
		return 1
	}
	return 1 - t.Column(index.Flag).NullShare
}

// WithKey returns the table with this type in its key and its references.
func (t Table) WithKey(key schema.Type) Table {
	t.Columns = slices.Clone(t.Columns)
	for i := range t.Columns {
		if c := &t.Columns[i]; c.Role != Data {
			c.Type, c.Lengths = key, nil
			switch key.Kind {
			case schema.Text:
				c.Lengths = []int{36}
			case schema.Binary:
				c.Lengths = []int{16}
			}
		}
	}
	return t
}

// MeanLength returns the mean of Lengths, or 0 if there are none.
func (c Column) MeanLength() float64 {
	sum := 0
	for _, length := range c.Lengths {
		sum += length
	}
	return float64(sum) / float64(max(len(c.Lengths), 1))
}

// fewestValues is the size below which Reduced shrinks no pool. The last value
// of an index packs better than the others, so it must not stand for most of them.
const fewestValues = 8

// Reduced returns the shape of a scale model that has 1/factor of the rows.
// How well an index packs depends on the number of rows for each value, so the
// pools that an index is sorted by shrink as the rows do.
func (t Table) Reduced(factor float64) Table {
	model := t
	model.Columns = slices.Clone(t.Columns)
	for _, index := range append([]Index{{Parts: t.Composite}}, t.Indexes...) {
		remaining := factor
		for _, part := range index.Parts {
			c := t.Column(part.Column)
			if c == nil || c.Order != Pooled || remaining < 1.5 {
				break
			}
			values := max(int64(math.Round(float64(c.Values)/remaining)), min(c.Values, fewestValues))
			remaining /= float64(c.Values) / float64(values)
			reduced := model.Column(part.Column)
			reduced.Values = min(reduced.Values, values)
		}
	}
	return model
}
