package engine

import (
	"context"
	"database/sql"
	"math/big"
	"strconv"

	"github.com/keywright/keywright/internal/schema"
)

// A row is one row from the catalog. Its values are read by column name, and a
// column that is NULL or absent reads as zero. So an engine's query leaves out
// whatever the engine does not have.
type row struct {
	positions map[string]int
	values    []sql.NullString
}

// queryRows runs a query and returns all its rows.
func queryRows(ctx context.Context, q Querier, query string, args ...any) ([]row, error) {
	var all []row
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
		all = append(all, row{positions, values})
		return rows.Scan(targets...)
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// queryValue runs a query that yields one value.
func queryValue(ctx context.Context, q Querier, query string) (string, error) {
	rows, err := queryRows(ctx, q, query)
	if err != nil {
		return "", err
	}
	if len(rows) == 0 {
		return "", sql.ErrNoRows
	}
	return rows[0].values[0].String, nil
}

func (r row) nullable(column string) sql.NullString {
	if i, present := r.positions[column]; present {
		return r.values[i]
	}
	return sql.NullString{}
}

func (r row) text(column string) string { return r.nullable(column).String }

func (r row) flag(column string) bool {
	value, _ := strconv.ParseBool(r.text(column))
	return value
}

func (r row) number(column string) int64 { return r.estimate(column).Value }

// estimate is unknown for NULL.
func (r row) estimate(column string) schema.Estimate {
	value, err := strconv.ParseInt(r.text(column), 10, 64)
	return schema.Estimate{Value: value, Known: err == nil}
}

// big is nil for NULL.
func (r row) big(column string) *big.Int {
	value, _ := new(big.Int).SetString(r.text(column), 10)
	return value
}

// name reads the two columns prefix_schema and prefix_name.
func (r row) name(prefix string) schema.Name {
	return schema.Name{Schema: r.text(prefix + "_schema"), Name: r.text(prefix + "_name")}
}

// A TextRow is a row of a statement whose columns differ among servers, such as SHOW.
type TextRow struct{ row row }

// TextRows runs a statement and returns all its rows.
func TextRows(ctx context.Context, q Querier, statement string, args ...any) ([]TextRow, error) {
	rows, err := queryRows(ctx, q, statement, args...)
	texts := make([]TextRow, len(rows))
	for i, r := range rows {
		texts[i] = TextRow{r}
	}
	return texts, err
}

// Text returns the value of a column. It is empty if that is NULL or absent.
func (r TextRow) Text(column string) string { return r.row.text(column) }

// Texts returns all the values, in order.
func (r TextRow) Texts() []string {
	texts := make([]string, len(r.row.values))
	for i, value := range r.row.values {
		texts[i] = value.String
	}
	return texts
}
