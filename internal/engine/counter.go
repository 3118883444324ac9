package engine

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
)

// A Querier is a pool or a transaction.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// A Counter is one statement that raises a column and yields its new value. On
// a pool it holds the row's lock only while the server runs it, however long
// the client is paused.
type Counter struct {
	statement string
	returning bool
}

// Raise returns the counter that adds its first argument, which must be
// positive, to the column of the one row that the condition picks.
func (e *Engine) Raise(table, column, where string) Counter {
	format := "UPDATE %[1]s SET %[2]s = LAST_INSERT_ID(%[2]s + ?) WHERE %[3]s"
	if e.returning {
		format = "UPDATE %[1]s SET %[2]s = %[2]s + ? WHERE %[3]s RETURNING %[2]s"
	}
	return Counter{e.Bind(fmt.Sprintf(format, table, column, where)), e.returning}
}

// Count returns the counter that adds one to the column of the row whose key is
// its argument, and starts a missing row at 1.
func (e *Engine) Count(table, key, column string) Counter {
	format := "INSERT INTO %[1]s (%[2]s, %[3]s) VALUES (?, LAST_INSERT_ID(1)) ON DUPLICATE KEY UPDATE %[3]s = LAST_INSERT_ID(%[3]s + 1)"
	if e.returning {
		format = "INSERT INTO %[1]s (%[2]s, %[3]s) VALUES (?, 1) ON CONFLICT (%[2]s) DO UPDATE SET %[3]s = %[1]s.%[3]s + 1 RETURNING %[3]s"
	}
	return Counter{e.Bind(fmt.Sprintf(format, table, key, column)), e.returning}
}

// Run returns the new value, or [sql.ErrNoRows] if no row was picked.
func (c Counter) Run(ctx context.Context, q Querier, args ...any) (value int64, err error) {
	if c.returning {
		return c.query(ctx, q, args)
	}
	result, err := q.ExecContext(ctx, c.statement, args...)
	if err != nil {
		return 0, err
	}
	// A picked row always changes, so clientFoundRows makes no difference.
	affected, err := result.RowsAffected()
	if err != nil {
		return 0, err
	}
	if affected == 0 {
		return 0, sql.ErrNoRows
	}
	return result.LastInsertId() // from the same reply, not from the session
}

// query reads past the row, as QueryRow does not: the row comes before the
// commit, and the commit can still fail.
func (c Counter) query(ctx context.Context, q Querier, args []any) (value int64, err error) {
	values, err := Values[int64](ctx, q, c.statement, args...)
	if len(values) == 0 {
		return 0, cmp.Or(err, sql.ErrNoRows)
	}
	return values[0], nil
}
