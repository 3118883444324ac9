package engine

import (
	"context"
	"errors"
	"fmt"
)

// ErrUncommitted means that a session would confirm a write, and might undo it later.
var ErrUncommitted = errors.New("reservations would not be committed")

var errAutocommitOff = fmt.Errorf("autocommit is off, so %w; use a pool with autocommit=1", ErrUncommitted)

// CheckAutocommit refuses a session that opens a transaction at each statement.
func (e *Engine) CheckAutocommit(ctx context.Context, s Session) error {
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
