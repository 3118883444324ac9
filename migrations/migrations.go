// Package migrations creates Keywright's tables on MySQL, MariaDB, PostgreSQL
// and SQLite.
//
// It runs goose with a version table of its own, keywright_schema_version, and
// neither sees nor disturbs the application's migrations. Any number of
// replicas may call [Up] at once, each on a pool of one connection if need be.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3"

	"github.com/keywright/keywright/internal/dialect"
)

//go:embed mysql postgres sqlite
var files embed.FS

// ErrInUse is why [Down] refuses: the tables hold something without which keys could repeat.
var ErrInUse = errors.New("migrations: the tables are in use")

// Up brings the tables up to date. If they are, it only reads, takes no lock
// and needs no right to change the schema.
func Up(ctx context.Context, db *sql.DB) error {
	d, err := dialect.Detect(ctx, db)
	if err != nil {
		return fmt.Errorf("migrations: %w", err)
	}
	applied, _, err := version(ctx, db)
	if err != nil {
		return err
	}
	if applied >= latest {
		return nil
	}
	return withGoose(ctx, db, d, func(ctx context.Context, p *goose.Provider) error {
		// Provider.Up would first create the version table without the lock.
		for v := applied + 1; v <= latest; v++ {
			if _, err := p.ApplyVersion(ctx, v, true); err != nil && !errors.Is(err, goose.ErrAlreadyApplied) {
				return err
			}
		}
		return nil
	})
}

// Down drops the tables. It returns [ErrInUse], and changes nothing, while a
// node is leased, a mark is in the future, or a counter exists. Stop the
// application first: one that starts meanwhile is not waited for.
func Down(ctx context.Context, db *sql.DB) error {
	d, err := dialect.Detect(ctx, db)
	if err != nil {
		return fmt.Errorf("migrations: %w", err)
	}
	applied, recorded, err := version(ctx, db)
	if err != nil || applied == 0 {
		return err
	}
	if !recorded {
		return errors.New("migrations: another tool created the tables; go down with that tool")
	}
	err = withGoose(ctx, db, d, func(ctx context.Context, p *goose.Provider) error {
		_, err := p.DownTo(ctx, 0)
		return err
	})
	// The guard is in the SQL, so that it holds under other tools too.
	if err != nil && strings.Contains(err.Error(), "keywright_in_use") {
		return fmt.Errorf("%w: a node is leased, a mark is in the future, or a counter exists; "+
			"stop the application and wait one window, and delete counters by hand if they may start again", ErrInUse)
	}
	return err
}

// Status returns the number of the database's last migration, which is 0 without
// tables, and the number that [Up] would bring it to. It only reads.
func Status(ctx context.Context, db *sql.DB) (applied, available int64, err error) {
	if _, err := dialect.Detect(ctx, db); err != nil {
		return 0, 0, fmt.Errorf("migrations: %w", err)
	}
	applied, _, err = version(ctx, db)
	return applied, latest, err
}

// SQL returns the migrations in goose's format, for a team that runs its own
// tool. The engine is "mysql" (MariaDB too), "postgres" or "sqlite".
func SQL(engine string) (fs.FS, error) {
	if info, err := fs.Stat(files, engine); err != nil || !info.IsDir() || engine == "." {
		return nil, fmt.Errorf("migrations: there is no engine %.64q; use mysql, postgres or sqlite", engine)
	}
	return fs.Sub(files, engine)
}

// version returns the last migration applied, and whether goose recorded it.
func version(ctx context.Context, db *sql.DB) (applied int64, recorded bool, err error) {
	read := func(query string, into *int64) error {
		return dialect.Retry(ctx, func() error { return db.QueryRowContext(ctx, query).Scan(into) })
	}
	recordErr := read("SELECT COALESCE(MAX(version_id), 0) FROM "+versionTable, &applied)
	if applied >= latest {
		return applied, true, nil
	}
	for table, columns := range tables {
		switch err := read("SELECT COUNT(*) FROM (SELECT "+columns+" FROM "+table+" WHERE 1 = 0) AS t", new(int64)); {
		case err == nil:
		case recordErr == nil || dialect.MissingTable(recordErr):
			return applied, true, nil
		default:
			return 0, false, fmt.Errorf("migrations: read %s: %w", versionTable, recordErr)
		}
	}
	return latest, false, nil
}
