package like

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

const (
	// sampleRows bounds the sample. Half are the oldest rows and half the newest,
	// where an index tells which those are.
	sampleRows = 10_000
	// longestValue bounds the length of a made-up value.
	longestValue = 1 << 20
)

// A sampled column has one entry for each row, in order of arrival. An entry is
// -1 where the value is NULL.
type sampled struct{ lengths, ranks []int }

// sample reads the sample, and gives the shape's columns their widths and patterns.
func (r *reader) sample(ctx context.Context, lengths []string) error {
	columns := make([]sampled, len(lengths))
	arrival, ordered := r.arrival()
	err := r.engine.ReadOnly(ctx, r.db, statementLimit, func(tx *engine.ReadTx) error {
		var rows int
		count := fmt.Sprintf("SELECT COUNT(*) FROM (SELECT 1 AS one FROM %s LIMIT %d) bounded", r.engine.QuoteName(r.table.Name), sampleRows+1)
		if err := tx.QueryRowContext(ctx, count).Scan(&rows); err != nil {
			return err
		}
		if rows == 0 {
			return errors.New("it has no rows to take a shape from")
		}
		r.whole = rows <= sampleRows
		return r.readSample(ctx, tx, r.sampleQuery(lengths, arrival, !r.whole), columns)
	})
	if err != nil {
		return err
	}
	for i := range columns {
		c := &r.Shape.Columns[i]
		c.Lengths = slices.Sorted(slices.Values(withoutNulls(columns[i].lengths)))
		c.NullShare = 1 - float64(len(c.Lengths))/float64(r.sampled)
		if c.Role != shape.Data {
			continue
		}
		c.Type = r.copyType(*c)
		if r.Shape.Indexed(c.Name) {
			c.Pattern = r.pattern(ctx, *c, withoutNulls(columns[i].ranks))
		}
	}
	r.findCounters(columns)
	if !ordered {
		r.note("Neither the key of %s nor an indexed time tells in which order its rows arrived, so every indexed column is taken to be in random order.", r.table.Name)
	}
	return nil
}

func withoutNulls(entries []int) []int {
	return slices.DeleteFunc(slices.Clone(entries), func(n int) bool { return n < 0 })
}

// arrival returns the indexed columns that sort the rows as they arrived, or
// none where the table itself is in that order. It reports false if nothing is.
func (r *reader) arrival() (columns []string, ordered bool) {
	primary := r.table.PrimaryKey()
	switch {
	case primary == nil:
		return nil, true
	case r.Key != "" && !strings.HasPrefix(r.Key, "uuidv4") && r.leadsAnIndex(r.keyColumn):
		return []string{r.keyColumn.Name}, true
	case !primary.Clustered:
		return nil, true
	}
	for _, index := range r.table.Indexes {
		first := r.table.Column(index.Parts[0].Column)
		if first == nil || first.Type.Kind != schema.Time || index.Where != "" || index.Method != "btree" {
			continue
		}
		if columns == nil || strings.Contains(strings.ToLower(first.Name), "creat") {
			columns = []string{first.Name}
		}
	}
	if first := r.table.Column(primary.Parts[0].Column); columns == nil && r.Key == "" && first != nil && first.Type.Kind == schema.Integer {
		columns = primary.Columns() // such as an order's number and a line's
	}
	return columns, columns != nil
}

func (r *reader) leadsAnIndex(c *schema.Column) bool {
	return slices.ContainsFunc(r.table.Indexes, func(index *schema.Index) bool {
		return index.Parts[0].Column == c.Name && index.Method == "btree" && index.Where == "" && !index.Invalid
	})
}

// sampleQuery returns a query for each column's length and, if it is indexed,
// its rank in the sample.
func (r *reader) sampleQuery(lengths, arrival []string, twoEnds bool) string {
	var inner, outer, ascending, descending, order []string
	for i, c := range r.Shape.Columns {
		inner, outer = append(inner, fmt.Sprintf("%s AS length_%d", lengths[i], i)), append(outer, fmt.Sprint("length_", i))
		if r.ranked(c) {
			inner = append(inner, fmt.Sprintf("%s AS value_%d", r.engine.Quote(c.Name), i))
			outer = append(outer, fmt.Sprintf("DENSE_RANK() OVER (ORDER BY value_%d)", i))
		}
	}
	for i, name := range arrival {
		// The table's alias keeps a column from being taken for one of the names above.
		column := "source." + r.engine.Quote(name)
		inner = append(inner, fmt.Sprintf("%s AS arrival_%d", column, i))
		ascending, descending, order = append(ascending, column), append(descending, column+" DESC"), append(order, fmt.Sprint("arrival_", i))
	}
	rows := func(sortedBy []string, limit int) string {
		query := "SELECT " + strings.Join(inner, ", ") + " FROM " + r.engine.QuoteName(r.table.Name) + " source"
		if len(sortedBy) > 0 {
			query += " ORDER BY " + strings.Join(sortedBy, ", ")
		}
		return fmt.Sprintf("(%s LIMIT %d)", query, limit)
	}
	sample := rows(ascending, sampleRows)
	switch {
	case len(arrival) == 0:
		sample, order = "(SELECT stored_rows.*, ROW_NUMBER() OVER () AS arrival FROM "+sample+" stored_rows)", []string{"arrival"}
	case twoEnds:
		sample = "(SELECT * FROM " + rows(ascending, sampleRows/2) + " oldest UNION ALL SELECT * FROM " + rows(descending, sampleRows/2) + " newest)"
	}
	return "SELECT " + strings.Join(outer, ", ") + " FROM " + sample + " sampled ORDER BY " + strings.Join(order, ", ")
}

func (r *reader) ranked(c shape.Column) bool { return c.Role == shape.Data && r.Shape.Indexed(c.Name) }

func (r *reader) readSample(ctx context.Context, tx *engine.ReadTx, query string, columns []sampled) error {
	lengths, ranks := make([]sql.Null[int], len(columns)), make([]int, len(columns))
	var into []any
	for i, c := range r.Shape.Columns {
		if into = append(into, &lengths[i]); r.ranked(c) {
			into = append(into, &ranks[i])
		}
	}
	return engine.EachRow(ctx, tx, query, nil, func(rows *sql.Rows) error {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for i := range columns {
			length, rank := min(lengths[i].V, longestValue), ranks[i]
			if !lengths[i].Valid {
				length, rank = -1, -1
			}
			columns[i].lengths, columns[i].ranks = append(columns[i].lengths, length), append(columns[i].ranks, rank)
		}
		r.sampled++
		return nil
	})
}

// pattern combines a column's ranks with the engine's statistics, if it has any.
func (r *reader) pattern(ctx context.Context, c shape.Column, ranks []int) shape.Pattern {
	rows := float64(max(r.table.Rows.Value, int64(r.sampled)))
	if rows == sampleRows {
		rows *= 10 // the sample is full, and the statistics do not say how much more there is
	}
	sample := shape.Sample{Ranks: ranks, Rows: int64(rows * (1 - c.NullShare))}
	if r.sql.distinct != "" && r.sampled == sampleRows {
		var analyzedRows, distinct float64
		err := r.db.QueryRowContext(ctx, r.sql.distinct, c.Name, r.table.Name.Schema, r.table.Name.Name).Scan(&analyzedRows, &distinct)
		if err == nil && analyzedRows > rows/2 { // else the statistics are missing or stale, and the sample must do
			sample.Distinct = int64(distinct)
		}
	}
	return sample.Pattern()
}

// findCounters finds the columns that count within runs of the column before them in an index.
func (r *reader) findCounters(columns []sampled) {
	position := func(part schema.IndexPart) int {
		return slices.IndexFunc(r.Shape.Columns, func(c shape.Column) bool { return c.Name == part.Column && c.Role == shape.Data })
	}
	for _, index := range r.Shape.Indexes {
		for i := 1; i < len(index.Parts); i++ {
			a, b := position(index.Parts[i-1]), position(index.Parts[i])
			if a < 0 || b < 0 {
				continue
			}
			before, c := r.Shape.Columns[a], &r.Shape.Columns[b]
			if before.Order == shape.Rising && c.Order == shape.Pooled && shape.CountsWithin(columns[b].ranks, columns[a].ranks) {
				c.Pattern = shape.Pattern{Order: shape.Counting, Run: before.Run}
			}
		}
	}
}
