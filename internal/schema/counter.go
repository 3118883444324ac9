package schema

import "math/big"

// A Counter gives numbers to new rows: a sequence, or a table's auto-increment.
type Counter struct {
	Kind CounterKind
	// Name is the sequence's name, or the table's where there is no sequence.
	Name Name
	// Owner is the column with which the counter is dropped. It is zero for a
	// sequence that no column owns.
	Owner ColumnName
	// Feeds lists the columns that take their default from the counter, among
	// the tables that were read. A shared sequence has several.
	Feeds []ColumnName

	// Next is the number that the counter gives next, or nil if that is unknown.
	// It lies at or beyond Min or Max once the counter has run out. Where numbers
	// are cached, it is the first number after the cached ones.
	Next *big.Int
	// Start is the first number that the counter gave or will give.
	Start *big.Int
	// Min and Max are the counter's own bounds. A column that it feeds may be
	// narrower: see [Counter.Limit].
	Min, Max *big.Int
	// Step is added for each number. It is negative for a descending sequence.
	Step int64
	// Cycles says that the counter starts again when it runs out.
	Cycles bool
	// Always says that an identity column refuses values from an INSERT.
	Always bool
}

// A CounterKind says how a [Counter] was declared.
type CounterKind string

// The kinds of counter.
const (
	AutoIncrement CounterKind = "auto-increment" // MySQL, MariaDB, and SQLite's AUTOINCREMENT
	Identity      CounterKind = "identity"       // PostgreSQL's GENERATED … AS IDENTITY
	Sequence      CounterKind = "sequence"       // a sequence, as in a serial column
	RowID         CounterKind = "rowid"          // SQLite's plain INTEGER PRIMARY KEY
)

// A ColumnName identifies a column.
type ColumnName struct {
	Table  Name
	Column string
}

// Descending reports whether the counter counts down.
func (c *Counter) Descending() bool { return c.Step < 0 }

// MayHaveWrapped reports whether the column's sequence can have started again below its
// keys: by a cycle, or by a restart among the negative numbers. A wider column
// does not save such a sequence. It must be moved past the keys too.
func (c TableColumn) MayHaveWrapped() bool {
	counter := c.Counter
	if counter == nil || counter.Kind != Sequence && counter.Kind != Identity || counter.Descending() || !c.Table.Sorts(c.Column) {
		return false
	}
	// The greatest key of a wide column may be a Snowflake, which no sequence must follow.
	isBelow := counter.Next != nil && counter.Next.Sign() <= 0
	return isBelow || c.Type.Bytes < 8 && (counter.Cycles || counter.Min.Sign() < 0)
}

// Limit returns the last number that the counter can put into a column of the
// given type: its own bound or the type's, whichever it reaches first.
func (c *Counter) Limit(column Type) *big.Int {
	least, greatest, bounded := column.Range()
	if c.Descending() {
		if bounded && least.Cmp(c.Min) > 0 {
			return least
		}
		return c.Min
	}
	if bounded && greatest.Cmp(c.Max) < 0 {
		return greatest
	}
	return c.Max
}
