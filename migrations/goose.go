package migrations

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"

	"github.com/keywright/keywright/internal/dialect"
)

const versionTable = "keywright_schema_version"

var gooseDialects = map[*dialect.Dialect]database.Dialect{
	dialect.MySQL:    database.DialectMySQL,
	dialect.Postgres: database.DialectPostgres,
	dialect.SQLite:   database.DialectSQLite3,
}

// withGoose runs steps on a provider that takes the dialect's lock for each of
// them. The provider is never closed, since that would close db.
func withGoose(ctx context.Context, db *sql.DB, d *dialect.Dialect, steps func(context.Context, *goose.Provider) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	p, err := newProvider(db, d, fail)
	if err == nil {
		err = steps(ctx, p)
	}
	if err == nil {
		return nil
	}
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	return fmt.Errorf("migrations: %w", err)
}

func newProvider(db *sql.DB, d *dialect.Dialect, fail context.CancelCauseFunc) (*goose.Provider, error) {
	source, err := SQL(d.Name)
	if err != nil {
		return nil, err
	}
	plain, err := database.NewStore(gooseDialects[d], versionTable)
	if err != nil {
		return nil, err
	}
	store, ok := plain.(database.StoreExtender)
	if !ok {
		return nil, errors.New("this version of goose cannot look for its version table")
	}
	return goose.NewProvider(goose.DialectCustom, db, source,
		goose.WithStore(versionStore{store, fail}),
		goose.WithDisableGlobalRegistry(true), // or the application's Go migrations would run too
		goose.WithSessionLocker(locker{d}),
		goose.WithIsolateDDL(true), // goose must open no transaction inside the lock's
	)
}

// versionStore is goose's store, with two methods mended.
type versionStore struct {
	database.StoreExtender
	fail context.CancelCauseFunc
}

// GetMigration leaves out the timestamp, which MySQL's driver scans only with parseTime=true.
func (s versionStore) GetMigration(ctx context.Context, db database.DBTxConn, version int64) (*database.GetMigrationResult, error) {
	applied, err := s.ListMigrations(ctx, db)
	if err != nil {
		return nil, err
	}
	for _, m := range applied {
		if m.Version == version {
			return &database.GetMigrationResult{IsApplied: m.IsApplied}, nil
		}
	}
	return nil, database.ErrVersionNotFound
}

// CreateVersionTable ends the run if it fails. Goose would retry for seconds,
// and PostgreSQL's "transaction is aborted" would then hide the cause.
func (s versionStore) CreateVersionTable(ctx context.Context, db database.DBTxConn) error {
	err := s.StoreExtender.CreateVersionTable(ctx, db)
	if err != nil {
		s.fail(fmt.Errorf("%w; run 'keywright migrate up' once as a user who may create tables", err))
	}
	return err
}

// locker takes the lock on the connection that goose migrates on, so that one
// connection is enough. Goose's own lockers need two, or leak through PgBouncer.
type locker struct{ dialect *dialect.Dialect }

func (l locker) SessionLock(ctx context.Context, conn *sql.Conn) error {
	if l.dialect.BeginLock != "" {
		if err := exec(ctx, conn, l.dialect.BeginLock); err != nil {
			return err
		}
	}
	var taken bool
	err := conn.QueryRowContext(ctx, l.dialect.Lock).Scan(&taken)
	if err == nil && !taken {
		err = errors.New("another process has held the migration lock for too long")
	}
	if err != nil {
		discard(conn)
	}
	return err
}

func (l locker) SessionUnlock(ctx context.Context, conn *sql.Conn) error {
	err := exec(ctx, conn, l.dialect.Unlock)
	if err != nil {
		discard(conn)
	}
	return err
}

func exec(ctx context.Context, conn *sql.Conn, statement string) error {
	return dialect.Retry(ctx, func() error {
		_, err := conn.ExecContext(ctx, statement)
		return err
	})
}

// discard keeps a connection that may hold the lock from going back to the pool.
func discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
}
