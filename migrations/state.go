package migrations

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/keywright/keywright/internal/engine"
)

// A state says how far a database has been migrated.
type state struct {
	db      *sql.DB
	engine  *engine.Engine
	dialect dialect

	applied  int64    // the number of the last migration
	recorded bool     // the version table exists; if not, the tables alone tell
	missing  []string // the tables of the latest migration that do not exist
}

// inspect only reads. It also works for a user who may not read every table.
func inspect(ctx context.Context, db *sql.DB) (state, error) {
	e, err := engine.Detect(ctx, db)
	if err != nil {
		return state{}, fmt.Errorf("migrations: %w", err)
	}
	s := state{db: db, engine: e, dialect: dialects[e.Name]}
	read := func(query string, into *int64) error {
		return engine.Retry(ctx, func() error { return db.QueryRowContext(ctx, query).Scan(into) })
	}
	// The version comes first. It is written last, so it vouches for the tables.
	recordErr := read("SELECT COALESCE(MAX(version_id), 0) FROM "+versionTable, &s.applied)
	complete := int64(latest) // the last migration up to which every table can be read
	for _, t := range tables {
		err := read("SELECT COUNT(*) FROM (SELECT "+t.columns+" FROM "+t.name+" WHERE 1 = 0) AS t", new(int64))
		if err != nil {
			complete = min(complete, t.migration-1)
		}
		if engine.MissingTable(err) {
			s.missing = append(s.missing, t.name)
		}
	}
	switch {
	case ctx.Err() != nil:
		return state{}, fmt.Errorf("migrations: %w", ctx.Err())
	case recordErr == nil:
		s.recorded = true
	case complete > 0 && read("SELECT COUNT(*) FROM "+versionTable, new(int64)) == nil:
		return inspect(ctx, db) // another process has begun to migrate meanwhile
	case complete > 0:
		s.applied = complete
	case engine.Denied(recordErr):
		return state{}, fmt.Errorf("migrations: %w; this user needs SELECT on %s, or the tables have yet to be created", recordErr, versionTable)
	case !engine.MissingTable(recordErr):
		return state{}, fmt.Errorf("migrations: read %s: %w", versionTable, recordErr)
	}
	return s, nil
}

// has reports whether a table exists. An interrupted run may have left any of them.
func (s state) has(table string) bool { return !slices.Contains(s.missing, table) }

// lostTable returns a table that an applied migration created and that is gone, if there is one.
func (s state) lostTable() (name string, found bool) {
	for _, t := range tables {
		if t.migration <= s.applied && !s.has(t.name) {
			return t.name, true
		}
	}
	return "", false
}
