// Package mysql is the recipe for MySQL and MariaDB.
//
// A conversion builds a second table beside each member, called its copy, and swaps
// them all with one RENAME TABLE. Cascades fire no triggers, so once the copies are in
// step they get foreign keys of their own, which repeat those. The proof finds
// what a cascade changed before that.
//
// The names of triggers, foreign keys and MySQL's checks are unique in a
// database. The copies use stand-ins, and get the real names after the swap.
package mysql

import (
	"context"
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
func (r *converter) Read(ctx context.Context, s *recipe.Session, request recipe.Request, script bool) (db *schema.Database, err error) {
	read := func() error {
		db, err = catalog.Read(ctx, s.Engine, s.Conn, catalog.Scope{Sizes: true})
		return err
	}
	if err := s.Retry(ctx, read); err != nil || !script {
		return db, err
	}
	if _, _, missing := recipe.FindKey(db, request.Table, true); missing != nil {
		if other, _, qualified := strings.Cut(request.Table, "."); qualified && s.Send(ctx, "USE "+quote(other)) == nil {
			r.used, err = other, s.Retry(ctx, read)
		}
	}
	return db, err
}

var _ recipe.Online = (*converter)(nil)

func (*converter) Journals(_ context.Context, _ *recipe.Session, db *schema.Database) (tables []schema.Name, err error) {
	for _, t := range db.Tables {
		if strings.HasPrefix(t.Name.Name, recipe.Prefix+"journal_") {
			tables = append(tables, t.Name)
		}
	}
	return tables, nil
}

func (*converter) JournalTable(of schema.Name) (name schema.Name, create, drop []string) {
	name = schema.Name{Schema: of.Schema, Name: recipe.OwnName("journal", of.Name)}
	table := engine.MySQL.QuoteName(name)
	return name, []string{"CREATE TABLE IF NOT EXISTS " + table + " (id integer PRIMARY KEY, journal longtext CHARACTER SET utf8mb4 NOT NULL)"}, []string{"DROP TABLE IF EXISTS " + table}
}

func (*converter) Kept(_ context.Context, _ *recipe.Session, j *recipe.Journal, db *schema.Database) (kept []*schema.Table, err error) {
	for _, name := range memberNames(j) {
		kept = append(kept, db.Table(schema.Name{Name: way(j.Back).copy(name)}))
	}
	return kept, nil
}

func (*converter) Ended(context.Context, *recipe.Session, schema.Name) error { return nil }

// A way names the tables that serve a member. It is true for the way back, on which the old tables are the copies.
type way bool

func (back way) copy(table string) string {
	return recipe.OwnName(map[way]string{false: "new", true: "old"}[back], table)
}

// old is the name that the member gets at the swap.
func (back way) old(table string) string { return (!back).copy(table) }

func (back way) log(table string) string {
	return recipe.OwnName(map[way]string{false: "log", true: "back"}[back], table)
}

func flagName(table string) string { return recipe.OwnName("flag", table) }
