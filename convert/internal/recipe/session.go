package recipe

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/keywright/keywright/internal/engine"
)

// A Session is one run's connection, with what every step needs to be gentle.
type Session struct {
	// Conn does all the work, and holds the conversion lock. If it is lost the
	// run ends, because the lock is lost with it.
	Conn *sql.Conn
	// Pool is for watching conn from outside.
	Pool    *sql.DB
	Engine  *engine.Engine
	Recipe  Recipe
	Options Options
	// Journal is nil until a conversion has begun.
	Journal *Journal
	// Event describes the current step.
	Event Event
}

// Retry runs an attempt with short lock waits, again and again while others hold
// the locks. A failed attempt must leave no lock and no transaction behind.
func (s *Session) Retry(ctx context.Context, attempt func() error) error {
	deadline := time.Now().Add(s.Options.Patience)
	for pause := s.Options.LockWait / 8; ; pause = min(2*pause, 8*s.Options.LockWait) {
		err := s.Recipe.LimitWaits(ctx, s, attempt)
		if err == nil || ctx.Err() != nil || !s.Recipe.Busy(err) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("other sessions held a lock for more than %v: %w", s.Options.Patience, err)
		}
		s.waiting("a lock that other sessions hold")
		// The pause lets the statements that queued behind the attempt through.
		if err := Sleep(ctx, pause+rand.N(pause+1)); err != nil { //nolint:gosec // jitter needs no secrecy
			return err
		}
	}
}

// Exec runs statements that each commit alone, each with retries.
func (s *Session) Exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if err := s.Retry(ctx, func() error { return s.Send(ctx, statement) }); err != nil {
			return err
		}
	}
	return nil
}

// Send runs statements once. An error quotes the statement that failed.
func (s *Session) Send(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.Conn.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%w, in: %.300s", err, statement)
		}
	}
	return nil
}

// Transaction runs work once, in a transaction on s.conn.
func (s *Session) Transaction(ctx context.Context, work func() error) error {
	if err := s.Send(ctx, "BEGIN"); err != nil {
		return err
	}
	err := work()
	if err == nil {
		err = s.Send(ctx, "COMMIT")
	}
	if err != nil {
		// If this fails, the transaction has ended already or the connection is gone.
		_ = s.Send(ctx, "ROLLBACK")
	}
	return err
}

// Texts returns the one column of a query, which is sent as it is.
func (s *Session) Texts(ctx context.Context, query string, args ...any) ([]string, error) {
	return engine.Values[string](ctx, s.Conn, query, args...)
}

// WaitFor polls until pending returns no reason to wait.
func (s *Session) WaitFor(ctx context.Context, pending func() (reason string, err error)) error {
	for {
		reason, err := pending()
		if reason == "" || err != nil {
			return err
		}
		s.waiting(reason)
		if err := Sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

func (s *Session) waiting(reason string) {
	event := s.Event
	event.Kind, event.Reason = Waiting, reason
	s.Options.Observe(event)
}

// Report tells the observer of the current step.
func (s *Session) Report(kind EventKind) {
	s.Event.Kind = kind
	s.Options.Observe(s.Event)
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// RunScans runs the plan's scans, and turns what they find into obstacles.
func (s *Session) RunScans(ctx context.Context, p *Plan) error {
	for _, scan := range p.Scans {
		var values []string
		err := s.Retry(ctx, func() (err error) {
			values, err = s.Texts(ctx, scan.Query)
			return err
		})
		if err != nil && p.Refused() && ctx.Err() == nil {
			continue // an obstacle, such as a missing privilege, can stop a scan
		}
		if err != nil {
			return fmt.Errorf("check the rows: %w, in: %s", err, scan.Query)
		}
		for i, value := range values {
			values[i] = fmt.Sprintf("%.60q", value)
		}
		if len(values) > 0 {
			p.Refuse("%s, such as %s", scan.Problem, strings.Join(values, ", "))
		}
	}
	return nil
}

// Ask returns the one value that a query yields.
func Ask[T any](ctx context.Context, s *Session, query string, args ...any) (T, error) {
	var value T
	err := s.Conn.QueryRowContext(ctx, query, args...).Scan(&value)
	return value, err
}
