package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// LimitWaits watches an attempt from a second connection. The application's
// statements queue behind one that waits for a metadata lock, and the server's
// own limit for that wait cannot be less than a second.
func (*Server) LimitWaits(ctx context.Context, s *recipe.Session, attempt func() error) error {
	stop, killed := make(chan struct{}), make(chan bool, 1)
	go func() { killed <- watch(ctx, s, stop) }()
	s.EndWatch = sync.OnceFunc(func() {
		close(stop)
		if <-killed {
			_ = s.Send(ctx, "DO 0") // a KILL that came too late ends this, and nothing of use
		}
	})
	defer s.EndWatch()
	return attempt()
}

// watch ends the session's statement once it has waited for Options.LockWait in
// all, and reports whether it did. If it cannot, the server's limit applies.
func watch(ctx context.Context, s *recipe.Session, stop <-chan struct{}) bool {
	query := fmt.Sprintf("SELECT COUNT(*) FROM information_schema.processlist WHERE id = %d AND state LIKE 'Waiting for %%lock'", s.ID)
	var waited time.Duration
	for last := time.Now(); waited < s.Options.LockWait; last = time.Now() {
		select {
		case <-stop:
			return false
		case <-time.After(min(s.Options.LockWait/5, 100*time.Millisecond)):
		}
		if waiting(ctx, s, query) {
			waited += time.Since(last)
		}
	}
	_, _ = s.Pool.ExecContext(ctx, fmt.Sprintf("KILL QUERY %d", s.ID))
	return true
}

func waiting(ctx context.Context, s *recipe.Session, query string) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second) // the pool may have no second connection
	defer cancel()
	var waiting bool
	return s.Pool.QueryRowContext(ctx, query).Scan(&waiting) == nil && waiting
}

// Together sends statements in one packet where the driver allows it. The server
// then runs them all, even if this process dies after the first. They may change
// the session's settings, which are put back.
func (r *Server) Together(ctx context.Context, s *recipe.Session, statements ...string) error {
	if r.packets && len(statements) > 1 {
		statements = []string{strings.Join(statements, "\n;")} // a statement may end with a -- comment
	}
	err := s.Send(ctx, statements...)
	s.EndWatch()
	if reset := s.Send(ctx, sessionSettings(s)); err == nil {
		return reset
	}
	return err
}

// UnderLock runs work while no other session can use the tables. It retries.
func (*Server) UnderLock(ctx context.Context, s *recipe.Session, tables []string, work func() error) error {
	var locks []string
	for _, table := range tables {
		locks = append(locks, s.Engine.Quote(table)+" WRITE")
	}
	return s.Retry(ctx, func() error {
		err := s.Send(ctx, "LOCK TABLES "+strings.Join(locks, ", "))
		s.EndWatch()
		if err == nil {
			err = work()
		}
		return errors.Join(err, s.Send(ctx, "UNLOCK TABLES"))
	})
}

// Ensure runs the statements that pending returns, with retries. Each attempt
// asks again, because DDL is not undone when a later statement fails.
//
// It then rests. A prepared statement fails with 1615 if DDL overtakes it more than three times in a row.
func (r *Server) Ensure(ctx context.Context, s *recipe.Session, pending func() ([]string, error)) error {
	var rest time.Duration
	err := s.Retry(ctx, func() error {
		statements, err := pending()
		if len(statements) == 0 || err != nil {
			return err
		}
		began := time.Now()
		defer func() { rest = min(max(time.Since(began), 10*time.Millisecond), 100*time.Millisecond) }()
		return r.Together(ctx, s, statements...)
	})
	if err != nil {
		return err
	}
	return recipe.Sleep(ctx, rest)
}
