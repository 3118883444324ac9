package engine

import (
	"context"
	"database/sql"
)

// A Querier is a pool or a transaction.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// EachRow runs a query, which is sent as it is, and calls scan for each row.
func EachRow(ctx context.Context, q Querier, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Collect returns a T for each row of a query. Fields says where in it each column goes.
func Collect[T any](ctx context.Context, q Querier, query string, args []any, fields func(*T) []any) ([]T, error) {
	var all []T
	err := EachRow(ctx, q, query, args, func(rows *sql.Rows) error {
		var item T
		err := rows.Scan(fields(&item)...)
		all = append(all, item)
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Values returns the only column of a query.
func Values[T any](ctx context.Context, q Querier, query string, args ...any) ([]T, error) {
	return Collect(ctx, q, query, args, func(value *T) []any { return []any{value} })
}
