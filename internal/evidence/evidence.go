// Package evidence reads the values from which a [schema.Search] finds references.
// Every query stops at a LIMIT or follows an index, so its cost does not grow with
// the table. Nothing that it reads is fit to print.
package evidence

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// The bounds on what is read from one table.
const (
	newestRows   = 200
	greatestRows = 20  // of each integer column that leads an index
	mostLabels   = 100 // of a type column that leads an index
	longestValue = 100 // in bytes
	lookUpBatch  = 100 // MySQL trusts its statistics for a longer list, and may scan
)

// A Reader reads through a transaction that its caller has opened, or through one connection.
type Reader struct {
	Engine *engine.Engine
	Tx     engine.Querier
}

// These are turned off on PostgreSQL. A policy that would hide rows then fails the
// query, and the table does not pass for empty. A bitmap scan cannot stop at a LIMIT.
const rowSecurity, bitmapScans = "row_security", "enable_bitmapscan"

// Begin prepares the transaction. It must come first.
func (r Reader) Begin(ctx context.Context) (err error) {
	if r.Engine == engine.Postgres {
		_, err = r.Tx.ExecContext(ctx, "SELECT set_config('"+rowSecurity+"', 'off', true), set_config('"+bitmapScans+"', 'off', true)")
	}
	return err
}

// WithoutTransaction prepares the connection for read, and puts it back afterwards.
func (r Reader) WithoutTransaction(ctx context.Context, read func() error) error {
	if r.Engine != engine.Postgres {
		return read()
	}
	off := func(name string) engine.Setting {
		return engine.Setting{Get: "SHOW " + name, Set: "SET " + name + " = ", Value: "off"}
	}
	return engine.WithSettings(ctx, r.Tx, []engine.Setting{off(rowSecurity), off(bitmapScans)}, read)
}

// Sample gives the search the values of the table's newest rows, and the greatest in its indexes.
func (r Reader) Sample(ctx context.Context, search *schema.Search, t *schema.Table) error {
	columns := search.Columns(t)
	if len(columns) == 0 {
		return nil
	}
	var list, seeks []string
	for i, c := range columns {
		list = append(list, r.value(c))
		if c.Type.Kind == schema.Integer && t.Sorts(c) {
			seeks = append(seeks, fmt.Sprintf("SELECT %d, v FROM (SELECT %s AS v FROM %s WHERE %[2]s IS NOT NULL ORDER BY %[2]s DESC LIMIT %[4]d) AS s%[1]d",
				i, r.Name(c), r.From(t), greatestRows))
		}
	}
	rows, err := r.Rows(ctx, fmt.Sprintf("SELECT %s FROM %s%s LIMIT %d", strings.Join(list, ", "), r.From(t), r.newestFirst(t), newestRows))
	if err != nil {
		return err
	}
	whole := len(rows) < newestRows
	var greatest [][][]byte
	if !whole && seeks != nil {
		if greatest, err = r.Rows(ctx, strings.Join(seeks, " UNION ALL ")); err != nil {
			return err
		}
	}
	for i, c := range columns {
		values := Column(rows, i)
		for _, row := range greatest {
			if string(row[0]) == strconv.Itoa(i) {
				values = append(values, row[1])
			}
		}
		if !whole && c.Type.Kind == schema.Text && t.Sorts(c) && search.NamesTables(schema.TableColumn{Table: t, Column: c}) {
			labels, err := r.distinct(ctx, t, c)
			if err != nil {
				return err
			}
			values = append(values, labels...)
		}
		search.Sampled(schema.TableColumn{Table: t, Column: c}, values, whole)
	}
	return nil
}

// newestFirst returns the ORDER BY that an index serves, and that comes nearest to the order of insertion.
func (r Reader) newestFirst(t *schema.Table) string {
	i := slices.IndexFunc(t.Columns, func(c *schema.Column) bool { return c.Counter != nil && t.Sorts(c) })
	switch key := t.Key(); {
	case i >= 0:
		return " ORDER BY " + r.Name(t.Columns[i]) + " DESC"
	case key != nil && t.Sorts(key[0].Column):
		return " ORDER BY " + r.Name(key[0].Column) + " DESC"
	}
	return ""
}

// distinct steps through the column's index, from each value to the next.
func (r Reader) distinct(ctx context.Context, t *schema.Table, c *schema.Column) (values [][]byte, err error) {
	query := r.Engine.Bind(fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s > ? ORDER BY %[1]s LIMIT 1", r.Name(c), r.From(t)))
	for last := ""; len(values) < mostLabels; last = string(values[len(values)-1]) {
		rows, err := r.Rows(ctx, query, last)
		if err != nil || len(rows) == 0 {
			return values, err
		}
		values = append(values, rows[0][0])
	}
	return values, nil
}

// Answer looks the question's values up in the key's index, if it has one.
func (r Reader) Answer(ctx context.Context, search *schema.Search, q schema.Question) error {
	if !q.Key.Table.Sorts(q.Key.Column) {
		return nil
	}
	var found [][]byte
	for batch := range slices.Chunk(q.Values, lookUpBatch) {
		var literals []string
		for _, value := range batch {
			literals = append(literals, r.literal(q.Key.Type, value))
		}
		rows, err := r.Rows(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s IN (%[3]s) LIMIT %[4]d",
			r.Name(q.Key.Column), r.From(q.Key.Table), strings.Join(literals, ", "), 10*lookUpBatch))
		if err != nil {
			return err
		}
		found = append(found, Column(rows, 0)...)
	}
	search.Answered(q, found)
	return nil
}

// literal spells a whole number or a UUID for a column of the type. Neither has a character that needs escaping.
func (r Reader) literal(t schema.Type, value string) string {
	digits := strings.NewReplacer("urn:uuid:", "", "-", "", "{", "", "}", "").Replace(strings.ToLower(value))
	switch isUUID := len(digits) == 32; {
	case t.IsNumber() && !isUUID:
		return value
	case t.Kind == schema.UUID:
		return "'" + digits + "'"
	case t.Kind == schema.Binary && isUUID: // it may hold the bytes, or the text
		return r.Bytes(digits) + ", '" + value + "'"
	}
	return "'" + value + "'"
}

// Bytes returns a literal for the bytes that the hex digits spell.
func (r Reader) Bytes(digits string) string {
	if r.Engine == engine.Postgres {
		return "decode('" + digits + "', 'hex')"
	}
	return "X'" + digits + "'"
}

// value leaves out text that is too long for a key, which the server then need not fetch.
func (r Reader) value(c *schema.Column) string {
	if c.Type.Kind != schema.Text && c.Type.Kind != schema.Binary {
		return r.Name(c)
	}
	length := "octet_length"
	if r.Engine == engine.SQLite {
		length = "length"
	}
	return fmt.Sprintf("CASE WHEN %s(%s) <= %d THEN %[2]s END", length, r.Name(c), longestValue)
}

// Name names a column of the table that [Reader.From] names.
func (r Reader) Name(c *schema.Column) string { return "t." + r.Engine.Quote(c.Name) }

// From names a table, without those that inherit from it.
func (r Reader) From(t *schema.Table) string {
	if r.Engine == engine.Postgres && t.Partitions == 0 {
		return "ONLY " + r.Engine.QuoteName(t.Name) + " AS t"
	}
	return r.Engine.QuoteName(t.Name) + " AS t"
}

// Rows returns each row's values as text or bytes, and NULL as nil.
func (r Reader) Rows(ctx context.Context, query string, args ...any) (all [][][]byte, err error) {
	var targets []any
	err = engine.EachRow(ctx, r.Tx, query, args, func(rows *sql.Rows) error {
		if targets == nil {
			names, err := rows.Columns()
			if err != nil {
				return err
			}
			targets = make([]any, len(names))
		}
		row := make([][]byte, len(targets))
		for i := range row {
			targets[i] = &row[i]
		}
		all = append(all, row)
		return rows.Scan(targets...)
	})
	return all, err
}

// Column returns the i-th value of each row.
func Column(rows [][][]byte, i int) [][]byte {
	values := make([][]byte, len(rows))
	for n, row := range rows {
		values[n] = row[i]
	}
	return values
}
