// Package mirror keeps the copy of one table on MySQL or MariaDB, as package copier directs.
//
// The first triggers only log keys. They must not name the copy, or each write would
// lock it, and the building of its indexes would hold the application up. Going in step
// replaces them with triggers that repeat each write on the copy.
//
// The expressions here call the original "o", its copy "n" and the log "l". A trigger's
// NEW and OLD, and "l", have the original's types.
package mirror

import (
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/schema"
)

// A Table is a member, with its copy. It implements copier.Table.
type Table struct {
	*recipe.Member
	Server     *server.Server
	Definition ddl.MySQLTable
	MariaDB    bool
	// Name is the table's own. Copy, Log and Flag name the tables that serve it.
	Name, Copy, Log, Flag string
	// FirstAfter names the first of the user's AFTER triggers for each event.
	FirstAfter map[string]string
	// Roams says that a cascade can change a row's key. It could then move
	// a wrong row past the proof, so that takes the table in one snapshot.
	Roams bool
	// Loop has the tables that the proof of this one takes in one snapshot, itself among them.
	Loop []*Table
}

var quote = engine.MySQL.Quote

// Title names the table in a message.
func (t *Table) Title() string { return t.Table.Name.String() }

// Bytes is the size of the rows.
func (t *Table) Bytes() int64 { return t.Table.Bytes.Value }

// stored returns the columns that an INSERT sets.
func (t *Table) stored() []*schema.Column {
	return slices.DeleteFunc(slices.Clone(t.Table.Columns), func(c *schema.Column) bool { return c.Generated })
}

// computed returns the generated columns that are stored, or that change between text and bytes. A copy computes them again.
func (t *Table) computed() []*schema.Column {
	return slices.DeleteFunc(slices.Clone(t.Table.Columns), func(c *schema.Column) bool { return !c.Generated || c.Virtual && !t.Recodes(c) })
}

func (t *Table) keyless() bool { return t.Table.RowKey() == nil }

// key returns the columns that the log has. Without a unique index they are the integers
// and the converted columns, and an entry stands for all the rows that have its values.
func (t *Table) key() (columns []*schema.Column) {
	if t.keyless() {
		return slices.DeleteFunc(t.stored(), func(c *schema.Column) bool { return c.Type.Kind != schema.Integer && t.Change(c.Name) == nil })
	}
	for _, name := range t.Table.RowKey().Columns() {
		columns = append(columns, t.Table.Column(name))
	}
	return columns
}

// order returns what the ranges go by. It is empty for a table that is taken whole.
func (t *Table) order() []schema.IndexPart {
	if !t.keyless() {
		return t.Table.RowKey().Parts
	}
	// Such a range is sought in the copy too, so the column must keep its order.
	for _, c := range t.key() {
		if t.Table.Sorts(c) && !t.Recodes(c) {
			return []schema.IndexPart{{Column: c.Name}}
		}
	}
	return nil
}

// Indexed reports whether an index finds the row that a trigger looks for.
func (t *Table) Indexed() bool { return !t.keyless() || slices.ContainsFunc(t.key(), t.Table.Sorts) }

func joinColumns(columns []*schema.Column, separator string, text func(*schema.Column) string) string {
	return strings.Join(recipe.Map(columns, text), separator)
}

// all joins a condition for each column. It is true of no columns.
func all(columns []*schema.Column, condition func(*schema.Column) string) string {
	if len(columns) == 0 {
		return "TRUE"
	}
	return joinColumns(columns, " AND ", condition)
}

func columnNames(columns []*schema.Column) string {
	return joinColumns(columns, ", ", func(c *schema.Column) string { return quote(c.Name) })
}
