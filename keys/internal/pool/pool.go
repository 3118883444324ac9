// Package pool borrows connections from the application's pool, for statements
// that must be committed before anything is handed out. Leases and sequences
// write through it alone.
package pool

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/keywright/keywright/internal/engine"
)

// attempts is how many dead or read-only connections are tried, as database/sql does with dead ones.
const attempts = 3

// Borrow runs f on a connection where each statement commits by itself and reads
// what is committed. It goes ahead of others who wait for the pool. It runs f
// again on another connection if that one was dead or read-only.
func Borrow(ctx context.Context, e *engine.Engine, db *sql.DB, f func(*sql.Conn) error) error {
	return use(ctx, e, db, func(ctx context.Context) (*sql.Conn, error) { return takeFirst(ctx, db) }, f)
}

// BorrowInTurn is [Borrow] for work that serves one caller only. It waits for the pool like any other.
func BorrowInTurn(ctx context.Context, e *engine.Engine, db *sql.DB, f func(*sql.Conn) error) error {
	return use(ctx, e, db, db.Conn, f)
}

// A taker takes a connection from the pool.
type taker func(context.Context) (*sql.Conn, error)

func use(ctx context.Context, e *engine.Engine, db *sql.DB, take taker, f func(*sql.Conn) error) (err error) {
	for range attempts {
		var conn *sql.Conn
		if conn, err = takeCommitting(ctx, e, db, take); err == nil {
			err = f(conn)
			if engine.ReadOnly(err) {
				// A demoted primary keeps its connections, and only a new one reaches its successor.
				_ = conn.Raw(func(any) error { return driver.ErrBadConn })
			}
			_ = conn.Close() // fails only if it is closed already
		}
		if !errors.Is(err, driver.ErrBadConn) && !engine.ReadOnly(err) {
			break
		}
	}
	return err
}

// takeCommitting passes over connections whose statements would not commit. It
// holds on to them meanwhile, or the pool would offer the same one again.
func takeCommitting(ctx context.Context, e *engine.Engine, db *sql.DB, take taker) (*sql.Conn, error) {
	stats := db.Stats()
	tries := stats.OpenConnections + 1 // if a new connection is unfit too, all are
	if stats.MaxOpenConnections > 0 {
		tries = min(tries, stats.MaxOpenConnections)
	}
	var unfit error
	for range tries {
		conn, err := take(ctx)
		if err != nil {
			return nil, errors.Join(unfit, err)
		}
		if unfit = ensureCommits(ctx, e, conn); unfit == nil {
			return conn, nil
		}
		defer conn.Close()
		if !errors.Is(unfit, engine.ErrUncommitted) {
			break
		}
	}
	return nil, unfit
}
