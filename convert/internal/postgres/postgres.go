// Package postgres is the recipe for PostgreSQL.
//
// The copies are built under their real names, in schemas of their own. So are the
// views and functions that depend on the tables. A copy has only what concerns its own
// rows: columns, checks and indexes. One transaction then moves the old objects
// out of the application's schemas and the new ones in, and attaches the rest: foreign
// keys, identities, triggers, policies, rules and publications.
package postgres

import (
	"context"

	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/schema"
)

// A converter is the recipe.
type converter struct{ server.Server }

// New returns the recipe for one run.
func New() recipe.Recipe { return new(converter) }

var _ recipe.Online = (*converter)(nil)

var (
	quote     = engine.Postgres.Quote
	quoteName = engine.Postgres.QuoteName
)

func (*converter) Read(ctx context.Context, s *recipe.Session, _ recipe.Request, _ bool) (*schema.Database, error) {
	return read(ctx, s, catalog.Scope{Sizes: true})
}

func read(ctx context.Context, s *recipe.Session, scope catalog.Scope) (db *schema.Database, err error) {
	err = s.Retry(ctx, func() error {
		db, err = catalog.Read(ctx, s.Engine, s.Conn, scope)
		return err
	})
	return db, err
}

func (*converter) Kept(ctx context.Context, s *recipe.Session, j *recipe.Journal, _ *schema.Database) ([]*schema.Table, error) {
	names := make([]schema.Name, len(j.Members))
	for i, member := range j.Members {
		names[i] = layoutOf(j).copies().name(member)
	}
	db, err := read(ctx, s, catalog.Scope{Tables: names, Brief: true})
	kept := make([]*schema.Table, len(names))
	for i := 0; err == nil && i < len(names); i++ {
		kept[i] = db.Table(names[i])
	}
	return kept, err
}

// Journals also finds the journals of older versions, which lay beside their tables.
func (*converter) Journals(ctx context.Context, s *recipe.Session, _ *schema.Database) ([]schema.Name, error) {
	return engine.Collect(ctx, s.Conn, "SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind = 'r' AND starts_with(relname, $1)",
		[]any{recipe.Prefix + "journal_"}, func(n *schema.Name) []any { return []any{&n.Schema, &n.Name} })
}

// JournalTable has a schema of its own, which no publication of a schema and no GRANT on all its tables takes in.
func (*converter) JournalTable(of schema.Name) (name schema.Name, create, drop []string) {
	name = layout{table: of}.journal()
	create = []string{"CREATE SCHEMA IF NOT EXISTS " + name.Schema, "CREATE TABLE IF NOT EXISTS " + quoteName(name) + " (id integer PRIMARY KEY, journal text NOT NULL)"}
	return name, create, []string{"DROP SCHEMA IF EXISTS " + name.Schema + " CASCADE"}
}
