package convert

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// limitWaits watches an attempt from a second connection. The application's
// statements queue behind one that waits for a metadata lock, and the server's
// own limit for that wait cannot be less than a second.
func (r *mysqlRecipe) limitWaits(ctx context.Context, s *session, attempt func() error) error {
	stop, killed := make(chan struct{}), make(chan bool, 1)
	go func() { killed <- r.watch(ctx, s, stop) }()
	r.stopWatching = sync.OnceFunc(func() {
		close(stop)
		if <-killed {
			_ = s.send(ctx, "DO 0") // a KILL that came too late ends this, and nothing of use
		}
	})
	defer r.stopWatching()
	return attempt()
}

// watch ends the session's statement once it has waited for Options.LockWait in
// all, and reports whether it did. If it cannot, the server's limit applies.
func (r *mysqlRecipe) watch(ctx context.Context, s *session, stop <-chan struct{}) bool {
	query := fmt.Sprintf("SELECT COUNT(*) FROM information_schema.processlist WHERE id = %d AND state LIKE 'Waiting for %%lock'", r.connection)
	var waited time.Duration
	for last := time.Now(); waited < s.options.LockWait; last = time.Now() {
		select {
		case <-stop:
			return false
		case <-time.After(s.options.LockWait / 5):
		}
		if myWaiting(ctx, s, query) {
			waited += time.Since(last)
		}
	}
	_, _ = s.pool.ExecContext(ctx, fmt.Sprintf("KILL QUERY %d", r.connection))
	return true
}

func myWaiting(ctx context.Context, s *session, query string) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second) // the pool may have no second connection
	defer cancel()
	var waiting bool
	return s.pool.QueryRowContext(ctx, query).Scan(&waiting) == nil && waiting
}

// together sends statements in one packet where the driver allows it. The server
// then runs them all, even if this process dies after the first. They may change
// the session's settings, which are put back.
func (r *mysqlRecipe) together(ctx context.Context, s *session, statements ...string) error {
	if r.packets && len(statements) > 1 {
		statements = []string{strings.Join(statements, "\n;")} // a statement may end with a -- comment
	}
	err := s.send(ctx, statements...)
	r.stopWatching()
	if reset := s.send(ctx, mySettings); err == nil {
		return reset
	}
	return err
}

// underLock runs work while no other session can use the tables. It retries.
func (r *mysqlRecipe) underLock(ctx context.Context, s *session, tables []string, work func() error) error {
	lock := "LOCK TABLES " + strings.Join(myMap(tables, myQuote), " WRITE, ") + " WRITE"
	return s.retry(ctx, func() error {
		err := s.send(ctx, lock)
		r.stopWatching()
		if err == nil {
			err = work()
		}
		return errors.Join(err, s.send(ctx, "UNLOCK TABLES"))
	})
}

// ensure runs the statements that pending returns, with retries. Each attempt
// asks again, because DDL is not undone when a later statement fails.
func (r *mysqlRecipe) ensure(ctx context.Context, s *session, pending func() ([]string, error)) error {
	return s.retry(ctx, func() error {
		statements, err := pending()
		if len(statements) == 0 || err != nil {
			return err
		}
		return r.together(ctx, s, statements...)
	})
}
