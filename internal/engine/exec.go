package engine

import (
	"context"
	"database/sql"
)

// A Session is a pool or one of its connections.
type Session interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Exec runs one statement on a connection that [Engine.EnsureCommits] has passed,
// and returns the rows affected. It retries a lost race.
func (e *Engine) Exec(ctx context.Context, conn *sql.Conn, statement string, args ...any) (affected int64, err error) {
	err = Retry(ctx, func() error {
		result, err := conn.ExecContext(ctx, e.Bind(statement), args...)
		if err == nil {
			affected, err = result.RowsAffected()
		}
		return err
	})
	return affected, err
}
