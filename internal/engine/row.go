package engine

import (
	"context"
	"database/sql"
	"math/big"
	"strconv"

	"github.com/keywright/keywright/internal/schema"
)

// A Row is one row of a query, as text. Its values are read by column name, and a
// column that is NULL or absent reads as zero. So an engine's query leaves out
// whatever the engine does not have.
type Row struct {
	positions map[string]int
	values    []sql.NullString
}

// Rows runs a query and returns all its rows.
func Rows(ctx context.Context, q Querier, query string, args ...any) ([]Row, error) {
	var all []Row
	positions := map[string]int{}
	var targets []any
	err := EachRow(ctx, q, query, args, func(rows *sql.Rows) error {
		if targets == nil {
			names, err := rows.Columns()
			if err != nil {
				return err
			}
			for i, name := range names {
				positions[name] = i
			}
			targets = make([]any, len(names))
		}
		values := make([]sql.NullString, len(targets))
		for i := range values {
			targets[i] = &values[i]
		}
		all = append(all, Row{positions, values})
		return rows.Scan(targets...)
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Value runs a query that yields one value.
func Value(ctx context.Context, q Querier, query string) (string, error) {
	rows, err := Rows(ctx, q, query)
	if err != nil {
		return "", err
	}
	if len(rows) == 0 {
		return "", sql.ErrNoRows
	}
	return rows[0].values[0].String, nil
}

// Nullable tells NULL from empty text.
func (r Row) Nullable(column string) sql.NullString {
	if i, present := r.positions[column]; present {
		return r.values[i]
	}
	return sql.NullString{}
}

// Text is empty for NULL.
func (r Row) Text(column string) string { return r.Nullable(column).String }

// Flag is false for NULL.
func (r Row) Flag(column string) bool {
	value, _ := strconv.ParseBool(r.Text(column))
	return value
}

// Number is 0 for NULL.
func (r Row) Number(column string) int64 { return r.Estimate(column).Value }

// Estimate is unknown for NULL.
func (r Row) Estimate(column string) schema.Estimate {
	value, err := strconv.ParseInt(r.Text(column), 10, 64)
	return schema.Estimate{Value: value, Known: err == nil}
}

// Big is nil for NULL.
func (r Row) Big(column string) *big.Int {
	value, _ := new(big.Int).SetString(r.Text(column), 10)
	return value
}

// Name reads the two columns prefix_schema and prefix_name.
func (r Row) Name(prefix string) schema.Name {
	return schema.Name{Schema: r.Text(prefix + "_schema"), Name: r.Text(prefix + "_name")}
}

// Texts returns all the values, in order.
func (r Row) Texts() []string {
	texts := make([]string, len(r.values))
	for i, value := range r.values {
		texts[i] = value.String
	}
	return texts
}
