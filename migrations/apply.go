package migrations

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/keywright/keywright/internal/engine"
)

// applyPending applies the migrations that the database lacks, each under the lock.
// Every statement of a migration can be repeated. So a step starts again if it
// conflicts with the same step on another member of a cluster.
func (s state) applyPending(ctx context.Context) error {
	for version := s.applied + 1; version <= latest; version++ {
		err := engine.Retry(ctx, func() error {
			return withLock(ctx, s.engine, s.db, func(conn *sql.Conn) error { return s.apply(ctx, conn, version) })
		})
		if err != nil {
			return fmt.Errorf("migrations: %w", err)
		}
	}
	return nil
}

// apply runs one migration, unless another process did while this one waited for the lock.
func (s state) apply(ctx context.Context, conn *sql.Conn, version int64) error {
	statements, err := upStatements(s.engine.Name, version)
	if err != nil {
		return err
	}
	versions := versionLog{conn, s.dialect}
	if !s.recorded {
		if err := versions.create(ctx); err != nil {
			return fmt.Errorf("%w; run 'keywright migrate up' once as a user who may create tables", err)
		}
	}
	if done, err := versions.has(ctx, version); done || err != nil {
		return err
	}
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("apply migration %d: %w", version, err)
		}
	}
	return versions.add(ctx, version)
}

var (
	commentLine  = regexp.MustCompile(`(?m)^--.*$`)
	statementEnd = regexp.MustCompile(`;\r?\n`) // as in goose
)

// upStatements returns the statements of a migration's up step.
func upStatements(engineName string, version int64) (statements []string, _ error) {
	names, _ := fs.Glob(files, fmt.Sprintf("%s/%05d_*.sql", engineName, version)) // the pattern is valid
	if len(names) != 1 {
		return nil, fmt.Errorf("%s has %d files for migration %d", engineName, len(names), version)
	}
	text, err := files.ReadFile(names[0])
	up, _, _ := strings.Cut(string(text), "-- +goose Down")
	for _, statement := range statementEnd.Split(commentLine.ReplaceAllString(up, ""), -1) {
		if statement = strings.TrimSpace(statement); statement != "" {
			statements = append(statements, statement)
		}
	}
	return statements, err
}
