package recipe

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/keywright/keywright/internal/engine"
)

// A Run is what the connections of one call share.
type Run struct {
	Pool   *sql.DB
	Engine *engine.Engine
	Recipe Recipe
	// Online is the recipe again, or nil if that works in one step.
	Online  Online
	Options Options
	// StrictWait says that the user has chosen Options.LockWait.
	StrictWait bool
	// Journal is nil until a conversion has begun.
	Journal *Journal

	workers    []*Session
	progress   progress
	throttling sync.Mutex
	throttled  time.Time
}

// A Session is one of a run's connections, with what every step needs to be gentle.
// The first holds the conversion lock. If one is lost the run ends.
type Session struct {
	*Run
	Conn *sql.Conn
	// ID is the server's number for the connection.
	ID int64
	// EndWatch lifts the limit on the current attempt's waits, where the recipe watches them from outside.
	EndWatch func()
}

// Open starts a run, and returns its first session.
func Open(ctx context.Context, pool *sql.DB, e *engine.Engine, r Recipe, options Options) (*Session, error) {
	s := &Session{Run: &Run{Pool: pool, Engine: e, Recipe: r, Options: options.withDefaults(), StrictWait: options.LockWait > 0}}
	s.Online, _ = r.(Online)
	return s, s.connect(ctx)
}

func (s *Session) connect(ctx context.Context) (err error) {
	if s.Conn, err = s.Pool.Conn(ctx); err != nil {
		return err
	}
	if err = s.Recipe.Configure(ctx, s); err != nil {
		Discard(s.Conn)
	}
	return err
}

// Close ends the run, and frees its lock.
func (s *Session) Close() {
	for _, session := range append(s.workers, s) {
		Discard(session.Conn)
	}
}

// Discard closes a connection, so that its locks and settings do not return to the pool.
func Discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

// Retry runs an attempt with short lock waits, again and again while others hold
// the locks. A failed attempt must leave no lock and no transaction behind.
func (s *Session) Retry(ctx context.Context, attempt func() error) error {
	deadline := time.Now().Add(s.Options.Patience)
	for pause := s.Options.LockWait / 8; ; pause = min(2*pause, 8*s.Options.LockWait) {
		err := s.Recipe.LimitWaits(ctx, s, attempt)
		if err == nil || ctx.Err() != nil || !s.Recipe.Busy(err) {
			return err
		}
		holder := "other sessions"
		if s.Online != nil {
			holder = cmp.Or(s.Online.Blocker(ctx, s), holder)
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s held a lock for more than %v: %w", holder, s.Options.Patience, err)
		}
		s.waiting(ctx, "a lock of "+holder)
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
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		reason, err := pending()
		if reason == "" || err != nil {
			return err
		}
		s.waiting(ctx, reason)
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return context.Cause(ctx)
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// RunScans runs the plan's scans, and turns what they find into obstacles.
func (s *Session) RunScans(ctx context.Context, p *Draft) error {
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
