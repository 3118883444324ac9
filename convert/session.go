package convert

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/keywright/keywright/internal/engine"
)

// ErrRunning says that another run holds the database's conversion lock.
var ErrRunning = errors.New("another conversion is running in this database, or the server is still finishing a statement of one that was killed")

// lockPatience is how long a run waits for the server to notice that the last one has gone.
const lockPatience = 5 * time.Second

// A session is one run's connection, with what every step needs to be gentle.
type session struct {
	// conn does all the work, and holds the conversion lock. If it is lost the
	// run ends, because the lock is lost with it.
	conn *sql.Conn
	// pool is for watching conn from outside.
	pool    *sql.DB
	engine  *engine.Engine
	recipe  recipe
	options Options
	// journal is nil until a conversion has begun.
	journal *journal
	// event describes the current step.
	event Event
}

func openSession(ctx context.Context, db *sql.DB, options Options) (*session, error) {
	e, err := engine.Identify(ctx, db)
	if err != nil {
		return nil, err
	}
	s := &session{pool: db, engine: e, recipe: recipeFor(e.ID), options: options.withDefaults()}
	if s.recipe == nil {
		return nil, fmt.Errorf("keys cannot be converted on %s", e.Title)
	}
	if s.conn, err = db.Conn(ctx); err != nil {
		return nil, err
	}
	if err = s.refuseImitation(ctx); err == nil {
		err = s.recipe.configure(ctx, s)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// close discards the connection, and with it the lock and the session's settings.
func (s *session) close() {
	_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
}

// lock takes the conversion lock.
func (s *session) lock(ctx context.Context) error {
	for deadline := time.Now().Add(min(lockPatience, s.options.Patience)); ; {
		if taken, err := s.recipe.tryLock(ctx, s); taken || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return ErrRunning
		}
		if err := sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

// retry runs an attempt with short lock waits, again and again while others hold
// the locks. A failed attempt must leave no lock and no transaction behind.
func (s *session) retry(ctx context.Context, attempt func() error) error {
	deadline := time.Now().Add(s.options.Patience)
	for pause := s.options.LockWait / 8; ; pause = min(2*pause, 8*s.options.LockWait) {
		err := s.recipe.limitWaits(ctx, s, attempt)
		if err == nil || ctx.Err() != nil || !s.recipe.busy(err) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("other sessions held a lock for more than %v: %w", s.options.Patience, err)
		}
		s.waiting("a lock that other sessions hold")
		// The pause lets the statements that queued behind the attempt through.
		if err := sleep(ctx, pause+rand.N(pause+1)); err != nil { //nolint:gosec // jitter needs no secrecy
			return err
		}
	}
}

// exec runs statements that each commit alone, each with retries.
func (s *session) exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if err := s.retry(ctx, func() error { return s.send(ctx, statement) }); err != nil {
			return err
		}
	}
	return nil
}

// send runs statements once. An error quotes the statement that failed.
func (s *session) send(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.conn.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%w, in: %.300s", err, statement)
		}
	}
	return nil
}

// transaction runs work once, in a transaction on s.conn.
func (s *session) transaction(ctx context.Context, work func() error) error {
	if err := s.send(ctx, "BEGIN"); err != nil {
		return err
	}
	err := work()
	if err == nil {
		err = s.send(ctx, "COMMIT")
	}
	if err != nil {
		// If this fails, the transaction has ended already or the connection is gone.
		_ = s.send(ctx, "ROLLBACK")
	}
	return err
}

// each calls read for each row of a query, which is sent as it is.
func (s *session) each(ctx context.Context, query string, args []any, read func(*sql.Rows) error) error {
	rows, err := s.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := read(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// texts returns the one column of a query.
func (s *session) texts(ctx context.Context, query string, args ...any) ([]string, error) {
	var texts []string
	err := s.each(ctx, query, args, func(rows *sql.Rows) error {
		var text string
		err := rows.Scan(&text)
		texts = append(texts, text)
		return err
	})
	return texts, err
}

// waitFor polls until pending returns no reason to wait.
func (s *session) waitFor(ctx context.Context, pending func() (reason string, err error)) error {
	for {
		reason, err := pending()
		if reason == "" || err != nil {
			return err
		}
		s.waiting(reason)
		if err := sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

func (s *session) waiting(reason string) {
	event := s.event
	event.Kind, event.Reason = Waiting, reason
	s.options.Observe(event)
}

func (s *session) report(kind EventKind) {
	s.event.Kind = kind
	s.options.Observe(s.event)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
