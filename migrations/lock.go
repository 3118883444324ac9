package migrations

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/keywright/keywright/internal/engine"
)

// A locker takes the migration lock on the connection that migrates, so that one
// connection is enough. Goose's own lockers need two, or leak through PgBouncer.
type locker struct{ engine *engine.Engine }

// with runs f on a connection that holds the lock.
func (l locker) with(ctx context.Context, db *sql.DB, f func(*sql.Conn) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := l.SessionLock(ctx, conn); err != nil {
		return err
	}
	err = f(conn)
	return cmp.Or(err, l.SessionUnlock(context.WithoutCancel(ctx), conn))
}

func (l locker) SessionLock(ctx context.Context, conn *sql.Conn) error {
	if l.engine.BeginLock != "" {
		if err := exec(ctx, conn, l.engine.BeginLock); err != nil {
			return err
		}
	}
	var taken bool
	err := conn.QueryRowContext(ctx, l.engine.Lock).Scan(&taken)
	if err == nil && !taken {
		err = errors.New("another process has held the migration lock for too long")
	}
	if join := dialects[l.engine.Name].joinTables; err == nil && join != "" {
		err = exec(ctx, conn, join)
	}
	if err != nil {
		discard(conn)
	}
	return err
}

func (l locker) SessionUnlock(ctx context.Context, conn *sql.Conn) error {
	err := exec(ctx, conn, l.engine.Unlock)
	if err != nil {
		discard(conn)
	}
	return err
}

func exec(ctx context.Context, conn *sql.Conn, statement string) error {
	return engine.Retry(ctx, func() error {
		_, err := conn.ExecContext(ctx, statement)
		return err
	})
}

// discard keeps a connection that may hold the lock from going back to the pool.
func discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
}
