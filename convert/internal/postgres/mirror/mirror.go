// Package mirror keeps the copy of one PostgreSQL table, as package copier directs.
//
// A trigger on the original logs keys, and one function replays entries of that log.
// While the copy is out of step, the run calls that function. In step, a deferred
// trigger on the log calls it as each transaction commits, for that transaction's own
// entries. The rows are then in their final state, whatever the order of the writes, and
// the transaction still holds their locks. If the replay fails, the entries stay.
package mirror

import (
	"fmt"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A Table is a table that holds rows, with its copy. It implements copier.Table.
type Table struct {
	Server     *server.Server
	Name, Copy schema.Name
	// Home is the schema of the log and its functions, and Path is their search path.
	Home, Path string
	// Columns are those that are stored.
	Columns []Column
	// Key identifies a row. If it is empty, the row's place in the original does.
	Key []Column
	// Deferred names the copy's constraints that wait for the commit.
	Deferred []string
	Size     int64
	// Filled says that the copy had the rows from the start.
	Filled bool
	// HidesRows says that the original has row-level security.
	HidesRows bool

	// page is where the next batch of the log is looked for.
	page int64
}

// A Column is a column of the original.
type Column struct {
	Name, Type string
	// Equals is the operator that its index uses.
	Equals    string
	Generated bool
	// Change is nil if the type stays.
	Change *recipe.Change
}

// Place is the column in which the copy of a table without a key has the place of each original row.
const Place = recipe.Prefix + "place"

// Equals is the usual operator for equality.
const Equals = "OPERATOR(pg_catalog.=)"

var (
	quote     = engine.Postgres.Quote
	quoteName = engine.Postgres.QuoteName
)

// Title names the table in a message.
func (t *Table) Title() string { return t.Name.String() }

// Bytes is the size of the rows.
func (t *Table) Bytes() int64 { return t.Size }

// Own names the table's log, or one of its functions, by its role.
func (t *Table) Own(role string) schema.Name {
	return schema.Name{Schema: t.Home, Name: recipe.OwnName(role, t.Name.Schema, t.Name.Name)}
}

func (t *Table) log() string { return quoteName(t.Own("log")) }

// The expressions below call the original "o", its copy "n" and the log "l".

func (t *Table) original() string { return "ONLY " + quoteName(t.Name) + " AS o" }
func (t *Table) copied() string   { return "ONLY " + quoteName(t.Copy) + " AS n" }

func (t *Table) key() []Column {
	if len(t.Key) == 0 {
		return []Column{{Name: Place, Type: "tid", Equals: Equals}}
	}
	return t.Key
}

// in returns the column of an original row.
func (c Column) in(row string) string {
	if c.Name == Place {
		return row + ".ctid"
	}
	return row + "." + quote(c.Name)
}

// assigned returns an original value as the copy takes it. It fails where a cast would cut the value short.
func (c Column) assigned(value string) string {
	switch {
	case c.Change == nil || !c.Change.NewKind():
		return value
	case c.Change.Type.Kind == schema.Text:
		return value + "::text"
	}
	return Cast(value, *c.Change)
}

// sought returns what to compare the copy's column with, to find an original value. It never fails.
func (c Column) sought(value string) string {
	switch {
	case c.Change == nil || !c.Change.NewKind():
		return value
	case c.Change.Type.Kind == schema.UUID:
		return "CASE WHEN " + IsUUID(value) + " THEN " + Cast(value, *c.Change) + " END"
	}
	return Cast(value, *c.Change)
}

// Cast returns a value in its new type.
func Cast(value string, c recipe.Change) string {
	if c.Column.Type.Kind == schema.Text || c.Column.Type.Kind == schema.UUID {
		value += "::text"
	}
	return value + "::" + c.Type.SQL
}

// IsUUID is true of the spellings of a UUID that the type uuid reads.
func IsUUID(value string) string {
	return value + `::text COLLATE "C" ~ '^([{]([0-9a-fA-F]{4}-?){7}[0-9a-fA-F]{4}[}]|([0-9a-fA-F]{4}-?){7}[0-9a-fA-F]{4})$'`
}

// eachKey joins a text for each column of the key. Logged is that column's name in the log.
func (t *Table) eachKey(separator string, text func(c Column, logged string) string) string {
	var texts []string
	for i, c := range t.key() {
		texts = append(texts, text(c, fmt.Sprint("key", i+1)))
	}
	return strings.Join(texts, separator)
}

func (t *Table) keyOf(row string) string {
	return t.eachKey(", ", func(c Column, _ string) string { return c.in(row) })
}

// copyHas is true of the copy's row that has a key. It takes the key's values from an original row, or from "l".
func (t *Table) copyHas(row string) string {
	return t.eachKey(" AND ", func(c Column, logged string) string {
		value, equals := c.in(row), c.Equals
		if row == "l" {
			value = "l." + logged
		}
		if c.Change != nil {
			equals = Equals
		}
		return "n." + quote(c.Name) + " " + equals + " " + c.sought(value)
	})
}

// insert returns the statement that copies the original rows that meet a condition.
func (t *Table) insert(where string) string {
	var names, values []string
	columns := t.Columns
	if len(t.Key) == 0 {
		columns = append(t.key(), columns...)
	}
	for _, c := range columns {
		if !c.Generated {
			names, values = append(names, quote(c.Name)), append(values, c.assigned(c.in("o")))
		}
	}
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s WHERE %s", quoteName(t.Copy), strings.Join(names, ", "), strings.Join(values, ", "), t.original(), where)
}

// same is true if a row of the copy has an original row's values, byte for byte. For some types = says so, and sooner.
func (t *Table) same() string {
	var plain, ours, theirs []string
	for _, c := range t.Columns {
		value, kind := c.in("o"), c.Type
		if c.Change != nil {
			value, kind = Cast(value, *c.Change), c.Change.Type.SQL
		}
		switch kind, _, _ = strings.Cut(kind, "("); kind {
		case "text", "character varying":
			plain = append(plain, c.in("n")+` COLLATE "C" IS NOT DISTINCT FROM `+value)
		case "smallint", "integer", "bigint", "boolean", "uuid", "bytea", "date", "timestamp without time zone", "timestamp with time zone":
			plain = append(plain, c.in("n")+" IS NOT DISTINCT FROM "+value)
		default:
			ours, theirs = append(ours, c.in("n")), append(theirs, value)
		}
	}
	if ours != nil || plain == nil {
		plain = append(plain, fmt.Sprintf("record_image_eq(ROW(%s), ROW(%s))", strings.Join(ours, ", "), strings.Join(theirs, ", ")))
	}
	return strings.Join(plain, " AND ")
}

// differs is true of an original row unless the copy has it, among its rows that meet a condition.
func (t *Table) differs(among string) string {
	return fmt.Sprintf("NOT EXISTS (SELECT FROM %s WHERE %s AND %s AND (%s) IS TRUE)", t.copied(), among, t.copyHas("o"), t.same())
}
