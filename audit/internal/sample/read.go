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
	"github.com/keywright/keywright/internal/evidence"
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

// reading runs read in a read-only transaction.
func (r Reader) reading(ctx context.Context, read func(evidence.Reader) error) error {
	return r.Engine.ReadOnly(ctx, r.DB, r.Timeout, func(tx *engine.ReadTx) error {
		in := evidence.Reader{Engine: r.Engine, Tx: tx}
		if err := in.Begin(ctx); err != nil {
			return err
		}
		return read(in)
	})
}

// Answer looks a question's values up in its key.
func (r Reader) Answer(ctx context.Context, search *schema.Search, q schema.Question) error {
	return r.reading(ctx, func(in evidence.Reader) error { return in.Answer(ctx, search, q) })
}

// Table samples the keys in the columns, and gives the search its evidence, in one
// transaction. If only the evidence cannot be read, the error comes with the keys.
func (r Reader) Table(ctx context.Context, t *schema.Table, columns []*schema.Column, search *schema.Search) (Table, error) {
	var done Table
	err := r.reading(ctx, func(in evidence.Reader) error {
		seen := Table{Keys: map[string]schema.Keys{}, Ahead: map[string][]*big.Int{}}
		list := []string{"1"} // so that a table without keys has its rows counted
		for _, c := range columns {
			list = append(list, value(in, c))
		}
		first, err := in.Rows(ctx, fmt.Sprintf("SELECT %s FROM %s LIMIT %d", strings.Join(list, ", "), in.From(t), SmallTable+1))
		if err != nil {
			return err
		}
		seen.Rows, seen.Whole = int64(len(first)), len(first) <= SmallTable

		for i, c := range columns {
			values := evidence.Column(first, i+1)
			seek := !seen.Whole && t.Sorts(c)
			if seek {
				more, err := in.Rows(ctx, r.seeks(in, t, c))
				if err != nil {
					return err
				}
				values = append(values, evidence.Column(more, 0)...)
			}
			seen.Keys[c.Name] = schema.Judge(c.Type, values, r.Now)
			if (seen.Whole || seek) && hasPosition(c) {
				seen.Ahead[c.Name] = ahead(c.Counter, values)
			}
		}
		done = seen
		return in.Sample(ctx, search, t)
	})
	return done, err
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

// seeks returns one query that reads both ends of the column's index, and a few
// keys at each place where another kind of key would sort.
func (r Reader) seeks(in evidence.Reader, t *schema.Table, c *schema.Column) string {
	name := in.Name(c)
	var parts []string
	add := func(condition, direction string, rows int) {
		parts = append(parts, fmt.Sprintf("SELECT v FROM (SELECT %s AS v FROM %s WHERE %s %s ORDER BY %s %s LIMIT %d) AS s%d",
			value(in, c), in.From(t), name, condition, name, direction, rows, len(parts)))
	}
	add("IS NOT NULL", "ASC", endRows)
	add("IS NOT NULL", "DESC", endRows)
	switch {
	case !hasPosition(c) || !c.Counter.Next.IsInt64(): // PostgreSQL would use no index for such a number
	case c.Counter.Descending():
		add("<= "+c.Counter.Next.String(), "DESC", endRows)
	default:
		add(">= "+c.Counter.Next.String(), "ASC", endRows)
		if c.Counter.Next.Sign() <= 0 { // the keys of its first pass, however many rows have come since its position was read
			add("> 0", "ASC", 1)
		}
	}
	for _, start := range r.starts(in, c.Type) {
		add(">= "+start, "ASC", seekRows)
	}
	return strings.Join(parts, " UNION ALL ")
}

// starts returns literals that are spread over the range of UUIDs. One of them
// is where last week's UUIDv7 begin.
func (r Reader) starts(in evidence.Reader, column schema.Type) []string {
	prefixes := []string{fmt.Sprintf("%012x", r.Now.Add(-schema.Recently).UnixMilli())[:8]}
	for _, digit := range "123456789abcdef" {
		prefixes = append(prefixes, string(digit)+"0000000")
	}
	format := map[schema.Kind]string{
		schema.Text:   "'%s'",
		schema.UUID:   "'%s-0000-7000-8000-000000000000'",
		schema.Binary: in.Bytes("%s"),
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

func value(in evidence.Reader, c *schema.Column) string {
	name := in.Name(c)
	if c.Type.Kind == schema.Text || c.Type.Kind == schema.Binary {
		return fmt.Sprintf("SUBSTR(%s, 1, %d)", name, longestValue)
	}
	return name
}

// ahead returns the values from the counter's position onward, nearest first.
func ahead(counter *schema.Counter, values [][]byte) []*big.Int {
	order := (*big.Int).Cmp
	if counter.Descending() {
		order = func(a, b *big.Int) int { return b.Cmp(a) }
	}
	var found []*big.Int
	for _, value := range values {
		if n, ok := schema.WholeNumber(value); ok && order(n, counter.Next) >= 0 {
			found = append(found, n)
		}
	}
	slices.SortFunc(found, order)
	return found
}
