package migrations

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/keywright/keywright/internal/engine"
)

// down drops the tables unless they are in use. It does not run the files' down
// steps, whose guard does not say what is in use.
func (s state) down(ctx context.Context) error {
	switch {
	case !s.recorded && s.applied == 0:
		return nil
	case s.applied > latest:
		return errors.New("migrations: a later Keywright has migrated this database; go down with that version")
	}
	// The first check locks no table, so a refusal does not hold up the application.
	err := engine.Retry(ctx, func() error { return s.refuseIfInUse(ctx, s.db) })
	if err == nil && !s.recorded {
		err = errors.New("nothing depends on the tables, but another tool created them; go down with that tool")
	}
	if err == nil {
		err = engine.Retry(ctx, func() error {
			return withLock(ctx, s.engine, s.db, func(conn *sql.Conn) error { return s.dropUnused(ctx, conn) })
		})
	}
	if err == nil || errors.Is(err, ErrInUse) {
		return err
	}
	return fmt.Errorf("migrations: %w", err)
}

// dropUnused runs under the migration lock. It forgets the version last, so that
// Up notices an interrupted run and does not create a dropped table anew.
func (s state) dropUnused(ctx context.Context, conn *sql.Conn) error {
	var present []string
	for _, t := range tables {
		if s.has(t.name) {
			present = append(present, t.name)
		}
	}
	if s.dialect.lockTables != "" && len(present) > 0 {
		if _, err := conn.ExecContext(ctx, fmt.Sprintf(s.dialect.lockTables, strings.Join(present, ", "))); err != nil {
			return err
		}
	}
	if err := engine.ReadCurrent(ctx, s.engine, conn, func() error { return s.refuseIfInUse(ctx, conn) }); err != nil {
		return err
	}
	for _, table := range append(present, gatesTable) {
		if _, err := conn.ExecContext(ctx, "DROP TABLE IF EXISTS "+table); err != nil {
			return err
		}
	}
	_, err := conn.ExecContext(ctx, "DELETE FROM "+versionTable+" WHERE version_id > 0")
	return err
}
