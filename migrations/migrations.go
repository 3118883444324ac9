// Package migrations creates Keywright's tables on MySQL, MariaDB, PostgreSQL and SQLite.
// Call it at start-up, unless the GORM plugin's Lease does so for you:
//
//	err := migrations.Up(ctx, db)
//
// If a tool of your own owns the schema, see [Adopt] and [SQL].
//
// The migrations are goose files, but this package does not link goose. It has a version
// table of its own, keywright_schema_version, so the application's migrations are not
// affected. Any number of processes may call [Up] at once, and a pool of one connection is enough.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/keywright/keywright/internal/engine"
)

//go:embed mysql postgres sqlite
var files embed.FS

// ErrInUse means that [Down] refused, because keys could repeat without the
// tables. The error that wraps it names what still depends on them.
var ErrInUse = errors.New("migrations: the tables are in use")

// Up brings the tables up to date. If they already are, it only reads: it takes
// no lock and needs no right to change the schema. Tables that another tool
// created are left to that tool, and Up returns an error if they lack a migration.
func Up(ctx context.Context, db *sql.DB) error {
	s, err := inspect(ctx, db)
	if err != nil || s.applied > latest {
		return err
	}
	if table, found := s.lostTable(); found {
		// A new, empty table would start its marks or counters from nothing.
		return fmt.Errorf("migrations: the table %s is gone; restore it, or if going down was interrupted, go down again", table)
	}
	switch {
	case s.applied == latest:
		return nil
	case s.applied == 0:
		return s.applyPending(ctx)
	case !s.recorded:
		return fmt.Errorf("migrations: the tables of migration %d are missing, or this user may not read them; "+
			"apply it with the tool that created the others ('keywright migrate sql %s' prints it), and grant the new tables as the others",
			s.applied+1, s.engine.Name)
	}
	if err = s.applyPending(ctx); engine.Denied(err) {
		return fmt.Errorf("%w; migration %d is due: run 'keywright migrate up' once as a user who may create tables, "+
			"and grant the new tables as the others", err, s.applied+1)
	}
	return err
}

// Down drops the tables. It returns [ErrInUse], and changes nothing, while a
// node is leased, a mark is in the future, a counter exists or a request key is
// live. If another tool created the tables, Down makes the same check and then
// returns an error, so that the other tool's records stay true.
//
// Stop the application first, because Down cannot see a process that starts
// after the check. The marks are dropped too, so wait a minute, the most that a
// clock may lag, before keys are made again.
func Down(ctx context.Context, db *sql.DB) error {
	for retries := len(tables); ; retries-- {
		s, err := inspect(ctx, db)
		if err != nil {
			return err
		}
		// A table vanishes after inspect if another Down runs at the same time.
		if err := s.down(ctx); retries == 0 || !engine.MissingTable(err) {
			return err
		}
	}
}

// Status returns the number of the database's last migration, which is 0 without
// tables, and the number that [Up] would bring it to. It only reads.
func Status(ctx context.Context, db *sql.DB) (applied, available int64, err error) {
	s, err := inspect(ctx, db)
	return s.applied, latest, err
}

// SQL returns the migrations in goose's format, for a team that runs its own
// tool. The engine is "mysql", "mariadb", "postgres", "postgresql" or "sqlite".
// A released up step never changes. If a down step must be mended, CHANGELOG.md
// says so, because a tool that keeps the file's checksum will notice.
//
// While keys could repeat, a down step fails and drops nothing, even in a client
// that goes on after an error. Its statements must share one connection. Call
// [Down] to learn what still depends on the tables.
func SQL(engine string) (fs.FS, error) {
	switch engine {
	case "mariadb":
		engine = "mysql"
	case "postgresql":
		engine = "postgres"
	}
	if _, known := dialects[engine]; !known {
		return nil, fmt.Errorf("migrations: there is no engine %.64q; use mysql, postgres or sqlite", engine)
	}
	return fs.Sub(files, engine)
}
