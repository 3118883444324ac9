package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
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

// EnsureCommits makes sure that the connection's next statements commit by
// themselves. The pool is the application's too, so that can change at any time.
func (e *Engine) EnsureCommits(ctx context.Context, conn *sql.Conn) error {
	if e.autocommit == "" {
		return nil
	}
	var surely bool
	if err := conn.QueryRowContext(ctx, "SELECT "+e.SurelyCommits()).Scan(&surely); err != nil || surely {
		return err
	}
	if err := e.CheckCommits(ctx, conn); err != nil {
		return err
	}
	var abandoned bool
	if err := conn.QueryRowContext(ctx, "SELECT "+e.neverChains).Scan(&abandoned); err != nil {
		return err
	}
	// A chained transaction holds writes that the application wants. Any other is
	// left over from a failed COMMIT or ROLLBACK, and may be half done.
	end := e.endChain
	if abandoned {
		end = e.endAbandoned
	}
	_, err := e.Exec(ctx, conn, end)
	return err
}

// CheckCommits refuses a session that would confirm a write and then undo it.
func (e *Engine) CheckCommits(ctx context.Context, s Session) error {
	if e.autocommit == "" {
		return nil
	}
	var commits bool
	if err := s.QueryRowContext(ctx, "SELECT "+e.autocommit).Scan(&commits); err != nil {
		return fmt.Errorf("ask the server for its autocommit mode: %w", err)
	}
	if !commits {
		return errors.New("autocommit is off, so reservations would never be committed; use a pool with autocommit=1")
	}
	return nil
}

// SurelyCommits returns a condition that holds only where [Engine.EnsureCommits]
// would have nothing to do. A statement that includes it can save those round trips.
func (e *Engine) SurelyCommits() string {
	if e.autocommit == "" {
		return "1 = 1"
	}
	condition := e.autocommit + " AND " + e.neverChains
	if e.noTransaction != "" {
		condition += " AND " + e.noTransaction
	}
	return condition
}
