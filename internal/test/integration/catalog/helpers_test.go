// Package catalog_test reads schemas from real servers.
package catalog_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// A database is one test's own.
type database struct {
	testing.TB
	address string
	db      *sql.DB
	engine  *engine.Engine
}

func open(tb testing.TB, e testdb.Engine) *database { return connect(tb, e.DSN(tb)) }

func connect(tb testing.TB, address string) *database {
	d := &database{TB: tb, address: address, db: testdb.Connect(tb, address)}
	var err error
	d.engine, err = engine.Identify(tb.Context(), d.db)
	d.must(err)
	return d
}

func (d *database) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// pick returns the value for this engine's dialect.
func pick[T any](d *database, mysql, postgres, sqlite T) T {
	return map[string]T{"mysql": mysql, "postgres": postgres, "sqlite": sqlite}[d.engine.Name]
}

// exec runs statements. A name between « and » is quoted for the engine.
func (d *database) exec(statements ...string) {
	d.Helper()
	for _, statement := range statements {
		for strings.Contains(statement, "«") {
			before, rest, _ := strings.Cut(statement, "«")
			name, after, _ := strings.Cut(rest, "»")
			statement = before + d.engine.Quote(name) + after
		}
		if _, err := d.db.ExecContext(d.Context(), statement); err != nil {
			d.Fatalf("%s: %v", statement, err)
		}
	}
}

func (d *database) text(query string) (value string) {
	d.Helper()
	d.must(d.db.QueryRowContext(d.Context(), query).Scan(&value))
	return value
}

// read reads the schema in a read-only transaction.
func (d *database) read(scope catalog.Scope) (s *schema.Database) {
	d.Helper()
	d.must(d.engine.ReadOnly(d.Context(), d.db, time.Minute, func(tx *engine.ReadTx) (err error) {
		s, err = catalog.Read(d.Context(), d.engine, tx, scope)
		return err
	}))
	return s
}

func (d *database) table(s *schema.Database, name string) *schema.Table {
	d.Helper()
	t := s.Table(schema.Name{Name: name})
	if t == nil {
		d.Fatalf("the table %s was not read; got %q", name, names(s.Tables))
	}
	return t
}

// as connects as a new user, who has only the given grants. In a grant, %s is the user.
func (d *database) as(grants ...string) *database {
	d.Helper()
	user := "keywright_" + strings.ToLower(rand.Text()[:12])
	d.exec("CREATE USER " + user + pick(d, " IDENTIFIED BY", " PASSWORD", "") + " 'throwaway'")
	d.Cleanup(func() {
		_, err := d.db.ExecContext(context.Background(), pick(d, "", "DROP OWNED BY "+user+"; ", "")+"DROP USER "+user)
		d.must(err)
	})
	for _, grant := range grants {
		d.exec(fmt.Sprintf(grant, user))
	}
	u, err := url.Parse(d.address)
	d.must(err)
	u.User = url.UserPassword(user, "throwaway")
	return connect(d.TB, u.String())
}

func each[T any](list []T, describe func(T) string) (all []string) {
	for _, item := range list {
		all = append(all, describe(item))
	}
	return all
}

func names(tables []*schema.Table) []string {
	return each(tables, func(t *schema.Table) string { return t.Name.Name })
}

func gaps(s *schema.Database) []string {
	return each(s.Gaps, func(g schema.Gap) string { return strings.TrimSpace(string(g.Subject) + " " + g.Object.Name) })
}

func references(keys []*schema.ForeignKey) []string {
	return each(keys, func(k *schema.ForeignKey) string {
		return fmt.Sprintf("%s%v -> %s%v", k.Table.Name, k.Columns, k.Parent.Name, k.ParentColumns)
	})
}

func dependants(t *schema.Table) []string {
	return each(t.Dependants, func(d schema.Dependant) string { return string(d.Kind) + " " + d.Name.Name })
}
