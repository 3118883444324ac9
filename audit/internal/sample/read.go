// Package sample reads a bounded number of a table's keys. It never reads more
// than a few thousand rows of a table.
package sample

import (
	"context"
	"database/sql"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// The bounds on what is read from one table.
const (
	// SmallTable is the most rows of a table that is read whole.
	SmallTable = 1000
	// endRows are read at each end of a larger table's index, and after a counter's position.
	endRows = 200
	// seekRows are read at each of the places in between.
	seekRows = 25
	// longestValue is the most characters or bytes read of one value.
	longestValue = 256
)

// A Table is what was seen of one table.
type Table struct {
	// Rows is the exact number of rows if Whole is true, and otherwise a lower bound.
	Rows  int64
	Whole bool
	// Keys has an entry for each column that was asked for.
	Keys map[string]schema.Keys
	// Ahead has, for each column with a sequence, keys that the counter had not
	// reached when its position was read, nearest first. A column is absent if
	// the table is large and no index leads to those keys.
	Ahead map[string][]*big.Int
}

// A Reader samples the tables of one database.
type Reader struct {
	DB     *sql.DB
	Engine *engine.Engine
	// Timeout limits each statement.
	Timeout time.Duration
	Now     time.Time
}

// Table samples the columns, in one read-only transaction.
func (r Reader) Table(ctx context.Context, t *schema.Table, columns []*schema.Column) (Table, error) {
	seen := Table{Keys: map[string]schema.Keys{}, Ahead: map[string][]*big.Int{}}
	err := r.Engine.ReadOnly(ctx, r.DB, r.Timeout, func(tx *engine.ReadTx) error {
		if setup := r.dialect().setup; setup != "" {
			if _, err := tx.ExecContext(ctx, setup); err != nil {
				return err
			}
		}
		list := []string{"1"} // so that a table without keys has its rows counted
		for _, c := range columns {
			list = append(list, r.value(c))
		}
		first, err := query(ctx, tx, fmt.Sprintf("SELECT %s FROM %s LIMIT %d", strings.Join(list, ", "), r.from(t), SmallTable+1))
		if err != nil {
			return err
		}
		seen.Rows, seen.Whole = int64(len(first)), len(first) <= SmallTable

		for i, c := range columns {
			values := columnOf(first, i+1)
			seek := !seen.Whole && leadsIndex(t, c)
			if seek {
				more, err := query(ctx, tx, r.seeks(t, c))
				if err != nil {
					return err
				}
				values = append(values, columnOf(more, 0)...)
			}
			seen.Keys[c.Name] = schema.Judge(c.Type, values, r.Now)
			if (seen.Whole || seek) && hasPosition(c) {
				seen.Ahead[c.Name] = ahead(c.Counter, values)
			}
		}
		return nil
	})
	return seen, err
}

// CanFallBehind reports whether the counter, which may be nil, ignores the keys
// that an INSERT brings. An auto-increment moves past them. It can only seem
// behind: for a table that is not open, MySQL shows the last number as the next.
func CanFallBehind(c *schema.Counter) bool {
	return c != nil && (c.Kind == schema.Sequence || c.Kind == schema.Identity)
}

func hasPosition(c *schema.Column) bool {
	return c.Type.IsNumber() && CanFallBehind(c.Counter) && c.Counter.Next != nil
}

// leadsIndex reports whether an index gives all of the column's values in order.
func leadsIndex(t *schema.Table, c *schema.Column) bool {
	return slices.ContainsFunc(t.Indexes, func(index *schema.Index) bool {
		usable := index.Method == "btree" && index.Where == "" && !index.Invalid && len(index.Parts) > 0
		return usable && index.Parts[0].Column == c.Name && index.Parts[0].Prefix == 0
	})
}

// seeks returns one query that reads both ends of the column's index, and a few
// keys at each place where another kind of key would sort.
func (r Reader) seeks(t *schema.Table, c *schema.Column) string {
	name := "t." + r.Engine.Quote(c.Name)
	var parts []string
	add := func(condition, direction string, rows int) {
		parts = append(parts, fmt.Sprintf("SELECT v FROM (SELECT %s AS v FROM %s WHERE %s %s ORDER BY %s %s LIMIT %d) AS s%d",
			r.value(c), r.from(t), name, condition, name, direction, rows, len(parts)))
	}
	add("IS NOT NULL", "ASC", endRows)
	add("IS NOT NULL", "DESC", endRows)
	switch {
	case !hasPosition(c) || !c.Counter.Next.IsInt64(): // PostgreSQL would use no index for such a number
	case c.Counter.Descending():
		add("<= "+c.Counter.Next.String(), "DESC", endRows)
	default:
		add(">= "+c.Counter.Next.String(), "ASC", endRows)
	}
	for _, start := range r.starts(c.Type) {
		add(">= "+start, "ASC", seekRows)
	}
	return strings.Join(parts, " UNION ALL ")
}

// starts returns literals that are spread over the range of UUIDs. One of them
// is where last week's UUIDv7 begin.
func (r Reader) starts(column schema.Type) []string {
	prefixes := []string{fmt.Sprintf("%012x", r.Now.Add(-schema.Recently).UnixMilli())[:8]}
	for _, digit := range "123456789abcdef" {
		prefixes = append(prefixes, string(digit)+"0000000")
	}
	format := map[schema.Kind]string{
		schema.Text:   "'%s'",
		schema.UUID:   "'%s-0000-7000-8000-000000000000'",
		schema.Binary: r.dialect().bytes,
	}[column.Kind]
	if format == "" {
		return nil
	}
	if column.Kind == schema.Text { // other spellings sort apart from the usual one
		prefixes = append(prefixes, "A", "C", "E", "{", "urn:")
	}
	literals := make([]string, len(prefixes))
	for i, prefix := range prefixes {
		literals[i] = fmt.Sprintf(format, prefix)
	}
	return literals
}

func (r Reader) value(c *schema.Column) string {
	name := "t." + r.Engine.Quote(c.Name)
	if c.Type.Kind == schema.Text || c.Type.Kind == schema.Binary {
		return fmt.Sprintf("SUBSTR(%s, 1, %d)", name, longestValue)
	}
	return name
}

func (r Reader) from(t *schema.Table) string {
	only := r.dialect().only
	if t.Partitions > 0 {
		only = ""
	}
	return only + r.Engine.QuoteName(t.Name) + " AS t"
}

// ahead returns the values from the counter's position onward, nearest first.
func ahead(counter *schema.Counter, values [][]byte) []*big.Int {
	order := (*big.Int).Cmp
	if counter.Descending() {
		order = func(a, b *big.Int) int { return b.Cmp(a) }
	}
	var found []*big.Int
	for _, value := range values {
		if n, ok := new(big.Int).SetString(string(value), 10); ok && order(n, counter.Next) >= 0 {
			found = append(found, n)
		}
	}
	slices.SortFunc(found, order)
	return found
}

// query returns each row's values as text or bytes, and NULL as nil.
func query(ctx context.Context, tx *engine.ReadTx, statement string) ([][][]byte, error) {
	rows, err := tx.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	var all [][][]byte
	targets := make([]any, len(names))
	for rows.Next() {
		row := make([][]byte, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

func columnOf(rows [][][]byte, i int) [][]byte {
	values := make([][]byte, len(rows))
	for n, row := range rows {
		values[n] = row[i]
	}
	return values
}
