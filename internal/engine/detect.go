package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// Detect asks the server which engine it is. It refuses a pool whose
// statements do not commit, since whatever was reserved there would be undone.
func Detect(ctx context.Context, db *sql.DB) (*Engine, error) {
	e, err := Identify(ctx, db)
	if err != nil {
		return nil, err
	}
	if err := e.CheckAutocommit(ctx, db); err != nil {
		return nil, err
	}
	return e, nil
}

// Identify asks the server which engine it is, for a caller that will only read.
func Identify(ctx context.Context, db *sql.DB) (*Engine, error) {
	if db == nil {
		return nil, errors.New("the *sql.DB is nil")
	}
	e, err := identify(ctx, db)
	if err != nil {
		return nil, fmt.Errorf("ask the server for its version: %w", err)
	}
	return e, nil
}

// Refine tells MariaDB from MySQL, for a caller that knows only the dialect.
// Any other engine is returned without a query.
func (e *Engine) Refine(ctx context.Context, q Querier) (*Engine, error) {
	if e != MySQL {
		return e, nil
	}
	return identify(ctx, q)
}

func identify(ctx context.Context, q Querier) (*Engine, error) {
	var version string
	ask := func(query string) error {
		return Retry(ctx, func() (err error) {
			version, err = Value(ctx, q, query)
			return err
		})
	}
	err := ask("SELECT version()")
	switch {
	case err != nil && strings.Contains(err.Error(), "no such function"):
		return SQLite, ask("SELECT sqlite_version()")
	case err != nil:
		return nil, err
	case strings.HasPrefix(version, "PostgreSQL"):
		return Postgres, nil
	case strings.Contains(version, "MariaDB"):
		return MariaDB, nil
	case version != "" && '0' <= version[0] && version[0] <= '9':
		return MySQL, nil
	}
	return nil, fmt.Errorf("%q is not MySQL, MariaDB, PostgreSQL or SQLite", version)
}
