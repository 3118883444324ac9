package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// ErrUncommitted means that a session would confirm a write, and might undo it later.
var ErrUncommitted = errors.New("reservations would not be committed")

var (
	errAutocommitOff = fmt.Errorf("autocommit is off, so %w; use a pool with autocommit=1", ErrUncommitted)
	errInTransaction = fmt.Errorf("a connection came back to the pool inside a transaction, so %w; "+
		"look for a BEGIN outside sql.Tx, or a stored procedure that fails after START TRANSACTION", ErrUncommitted)
)

// EnsureCommits returns nil if the connection's next statements commit by
// themselves, and otherwise [ErrUncommitted]. The pool is the application's too,
// so ask each time that a connection is taken from it.
//
// A transaction that it finds stays open. It may be half done, or hold writes that
// the application still means to commit, so neither way of ending it is safe.
func (e *Engine) EnsureCommits(ctx context.Context, conn *sql.Conn) error {
	var commits bool
	err := Retry(ctx, func() (err error) {
		commits, err = e.commits(ctx, conn)
		return err
	})
	if err != nil || commits {
		return err
	}
	if e.Name != MySQL.Name {
		return errInTransaction
	}
	if err := e.checkAutocommit(ctx, conn); err != nil {
		return err
	}
	// Under completion_type=CHAIN each COMMIT opens a transaction, so every connection
	// is in one. The application counts on the next COMMIT for whatever is in it.
	var chains bool
	if err := conn.QueryRowContext(ctx, "SELECT @@completion_type = 'CHAIN'").Scan(&chains); err != nil {
		return err
	}
	if !chains {
		return errInTransaction
	}
	_, err = e.Exec(ctx, conn, "COMMIT AND NO CHAIN NO RELEASE")
	return err
}

// checkAutocommit refuses a session that opens a transaction at each statement.
func (e *Engine) checkAutocommit(ctx context.Context, s Session) error {
	if e.Name != MySQL.Name {
		return nil
	}
	var on bool
	if err := s.QueryRowContext(ctx, "SELECT @@autocommit = 1").Scan(&on); err != nil {
		return fmt.Errorf("ask the server for its autocommit mode: %w", err)
	}
	if !on {
		return errAutocommitOff
	}
	return nil
}
