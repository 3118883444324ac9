package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"time"
)

// readOnlyRules say how an engine runs a transaction that cannot write and
// whose statements cannot run for long.
type readOnlyRules struct {
	// settings hold for the session, and are put back afterwards.
	settings func(limit time.Duration) []Setting
	// begin opens the transaction, and end closes it.
	begin func(limit time.Duration) []string
	end   string
	// grace is how much longer than the limit the client waits. Where the server
	// ends a statement itself, its error is better and the connection survives.
	grace time.Duration
	// needsSavepoints says that a failed statement aborts the whole transaction.
	needsSavepoints bool
}

// A Setting is a variable of the session, with the value that we want it to have.
type Setting struct {
	Get   string // a query for its value, as Set takes it
	Set   string // a statement that lacks only the value
	Value string
}

const (
	serverGrace = 10 * time.Second
	cleanUpTime = 10 * time.Second
)

// A ReadTx is the transaction of [Engine.ReadOnly]. It is for one goroutine.
type ReadTx struct {
	conn    *sql.Conn
	wait    time.Duration
	cancels []context.CancelFunc
}

// ReadOnly runs read in a transaction that cannot write. Each statement in it
// may take limit at most, waits for locks included; see [TimedOut]. The
// connection returns to the pool with the settings that it had, or is closed.
//
// On PostgreSQL, a statement that fails makes the later ones fail too.
func (e *Engine) ReadOnly(ctx context.Context, db *sql.DB, limit time.Duration, read func(*ReadTx) error) error {
	if limit <= 0 {
		return fmt.Errorf("the time limit for a statement is %v; it must be positive", limit)
	}
	limit = max(limit, time.Millisecond) // the servers count milliseconds, and take 0 for no limit
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	tx := &ReadTx{conn: conn, wait: limit + e.readOnly.grace}

	var settings []Setting
	if e.readOnly.settings != nil {
		settings = e.readOnly.settings(limit)
	}
	err = WithSettings(ctx, conn, settings, func() error {
		defer cleanUp(ctx, conn, e.readOnly.end)
		defer tx.closeRows()
		for _, statement := range e.readOnly.begin(limit) {
			if _, err := tx.ExecContext(ctx, statement); err != nil {
				return fmt.Errorf("begin a read-only transaction: %w", err)
			}
		}
		return read(tx)
	})
	if err != nil && ctx.Err() != nil && !errors.Is(err, ctx.Err()) {
		return fmt.Errorf("%w: %w", ctx.Err(), err) // pgx reports only a bad connection
	}
	return Explain(err)
}

// QueryContext runs a query. The time limit covers the reading of its rows.
func (tx *ReadTx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return tx.conn.QueryContext(tx.limited(ctx), query, args...)
}

// QueryRowContext runs a query that yields one row.
func (tx *ReadTx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return tx.conn.QueryRowContext(tx.limited(ctx), query, args...)
}

// ExecContext runs a statement that yields no rows.
func (tx *ReadTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return tx.conn.ExecContext(tx.limited(ctx), query, args...)
}

func (tx *ReadTx) limited(ctx context.Context) context.Context {
	ctx, cancel := context.WithTimeout(ctx, tx.wait) //nolint:gosec // closeRows calls cancel
	tx.cancels = append(tx.cancels, cancel)
	return ctx
}

// closeRows closes any rows that were left open, by ending their contexts.
func (tx *ReadTx) closeRows() {
	for _, cancel := range tx.cancels {
		cancel()
	}
}

// WithSettings runs f with the settings changed. q must be one connection.
func WithSettings(ctx context.Context, q Querier, settings []Setting, f func() error) error {
	var undo []string
	defer func() {
		for _, statement := range slices.Backward(undo) {
			cleanUp(ctx, q, statement)
		}
	}()
	for _, s := range settings {
		old, err := Value(ctx, q, s.Get)
		if err != nil {
			return fmt.Errorf("%s: %w", s.Get, err)
		}
		undo = append(undo, s.Set+old)
		if _, err := q.ExecContext(ctx, s.Set+s.Value); err != nil {
			return fmt.Errorf("%s: %w", s.Set+s.Value, err)
		}
	}
	return f()
}

// cleanUp runs a statement that puts a connection back as it was, even after
// ctx has ended. If that fails, the connection never returns to the pool.
func cleanUp(ctx context.Context, q Querier, statement string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	if tx, ok := q.(*ReadTx); ok {
		q = tx.conn
	}
	if _, err := q.ExecContext(ctx, statement); err != nil {
		if conn, ok := q.(*sql.Conn); ok {
			_ = conn.Raw(func(any) error { return driver.ErrBadConn })
		}
	}
}

// Attempt runs a query that may fail without harm to the caller's transaction.
func (e *Engine) Attempt(ctx context.Context, q Querier, query string, args ...any) (rows []Row, err error) {
	_, isReadTx := q.(*ReadTx)
	_, isTx := q.(*sql.Tx)
	if !e.readOnly.needsSavepoints || !isReadTx && !isTx {
		return Rows(ctx, q, query, args...)
	}
	if _, err := q.ExecContext(ctx, "SAVEPOINT keywright_read"); err != nil {
		return nil, err
	}
	rows, err = Rows(ctx, q, query, args...)
	// Rolling back after a success too gives up the locks that the query took.
	for _, statement := range []string{"ROLLBACK TO SAVEPOINT keywright_read", "RELEASE SAVEPOINT keywright_read"} {
		if _, undoErr := q.ExecContext(ctx, statement); err == nil {
			err = undoErr
		}
	}
	return rows, err
}
