package migrations

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/keywright/keywright/internal/engine"
)

// withLock runs f on a connection that holds the migration lock, so that one connection is enough.
func withLock(ctx context.Context, e *engine.Engine, db *sql.DB, f func(*sql.Conn) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := lock(ctx, e, conn); err != nil {
		return err
	}
	err = f(conn)
	return cmp.Or(err, unlock(context.WithoutCancel(ctx), e, conn))
}

func lock(ctx context.Context, e *engine.Engine, conn *sql.Conn) error {
	if e.BeginLock != "" {
		if err := exec(ctx, conn, e.BeginLock); err != nil {
			return err
		}
	}
	var taken bool
	err := conn.QueryRowContext(ctx, e.Lock).Scan(&taken)
	if err == nil && !taken {
		err = errors.New("another process has held the migration lock for too long")
	}
	if join := dialects[e.Name].joinTables; err == nil && join != "" {
		err = exec(ctx, conn, join)
	}
	if err != nil {
		discard(conn)
	}
	return err
}

func unlock(ctx context.Context, e *engine.Engine, conn *sql.Conn) error {
	err := exec(ctx, conn, e.Unlock)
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
