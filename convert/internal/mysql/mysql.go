// Package mysql is the recipe for MySQL and MariaDB.
//
// A conversion builds a second table beside each member,
// called its copy, and swaps them all with one RENAME TABLE.
//
// Triggers repeat the application's writes on the copies. Cascades fire no
// triggers, so the copies have foreign keys of their own, which repeat those.
// While a copy is incomplete a cascade can miss it, and it drifts. Drifted rows
// are mended, and each copy is then proved equal to its original in one snapshot.
// From that moment both get the same writes under the same rules, so they stay equal.
//
// The names of triggers, foreign keys and MySQL's checks are unique in a
// database. The copies use stand-ins, and get the real names after the swap.
package mysql

import (
	"context"
	"fmt"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/schema"
)

// A converter is the recipe. It works in the connection's
// current database, so its statements name no other.
type converter struct {
	*server.Server
	mariaDB bool
	// used is the database that a script is for, if that is not the one in the URL.
	used string
}

// New returns the recipe for one session.
func New(mariaDB bool) recipe.Recipe { return &converter{Server: new(server.Server), mariaDB: mariaDB} }

var quote = engine.MySQL.Quote

// Read reads the current database. A script may be for another, which the request then names.
func (r *converter) Read(ctx context.Context, s *recipe.Session, request recipe.Request) (db *schema.Database, err error) {
	read := func() error {
		db, err = catalog.Read(ctx, s.Engine, s.Conn, catalog.Scope{Sizes: true})
		return err
	}
	if err := s.Retry(ctx, read); err != nil || !request.Script {
		return db, err
	}
	if _, _, missing := recipe.FindKey(db, request); missing != nil {
		if other, _, qualified := strings.Cut(request.Table, "."); qualified && s.Send(ctx, "USE "+quote(other)) == nil {
			r.used, err = other, s.Retry(ctx, read)
		}
	}
	return db, err
}

// readRows returns a statement's rows as text. A NULL is empty.
func readRows(ctx context.Context, s *recipe.Session, statement string) ([][]string, error) {
	rows, err := engine.Rows(ctx, s.Conn, statement)
	if err != nil {
		return nil, fmt.Errorf("%w, in: %.300s", err, statement)
	}
	texts := make([][]string, len(rows))
	for i, row := range rows {
		texts[i] = row.Texts()
	}
	return texts, nil
}

func mapTo[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}
