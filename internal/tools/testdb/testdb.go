// Package testdb gives tests real servers, and each test a database of its own.
//
// Addresses come from the KEYWRIGHT_TEST_* variables that scripts/servers
// prints. A test whose server is missing is skipped, or fails under CI=true.
package testdb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/keywright/keywright/internal/tools/dsn"
)

// An Engine is a server and a way of connecting to it.
type Engine struct {
	Name   string // for the subtest
	server string // as scripts/servers names it; empty for SQLite
	params string
	url    string // of a private server; empty for the shared one
}

// The engines under test.
var (
	SQLite   = Engine{Name: "sqlite"}
	MySQL    = Engine{Name: "mysql", server: "mysql"}
	MariaDB  = Engine{Name: "mariadb", server: "mariadb"}
	Postgres = Engine{Name: "postgres", server: "postgres"}
	// PgBouncer pools by transaction, so nothing can stay prepared. The manual advises this mode.
	PgBouncer = Engine{Name: "pgbouncer", server: "pgbouncer", params: "default_query_exec_mode=exec"}
)

// All returns the four engines, followed by any more.
func All(more ...Engine) []Engine {
	return append([]Engine{SQLite, MySQL, MariaDB, Postgres}, more...)
}

// Each runs f as a parallel subtest on each engine.
func Each(t *testing.T, engines []Engine, f func(*testing.T, Engine)) {
	t.Helper()
	for _, e := range engines {
		t.Run(e.Name, func(t *testing.T) {
			t.Parallel()
			f(t, e)
		})
	}
}

// With returns the engine under another name, with further DSN parameters.
func (e Engine) With(name, params string) Engine {
	e.Name, e.params = name, joinParams(e.params, params)
	return e
}

// Address returns where the named server listens.
func Address(tb testing.TB, server string) string {
	tb.Helper()
	variable := "KEYWRIGHT_TEST_" + strings.ToUpper(server)
	address := os.Getenv(variable)
	if address == "" {
		Missing(tb, variable+" is not set; scripts/test starts the servers")
	}
	return address
}

// Missing skips a test that lacks a server or a program, or fails it in CI.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatal(what)
	}
	tb.Skip(what)
}

// DSN creates an empty database that lasts as long as the test, and returns its URL.
func (e Engine) DSN(tb testing.TB) string {
	tb.Helper()
	if e.server == "" {
		return strings.TrimSuffix("sqlite:"+filepath.Join(tb.TempDir(), "test.db")+"?"+e.params, "?")
	}
	private := e.url != ""
	if !private {
		e.url = Address(tb, e.server)
	}
	u, err := url.Parse(e.url)
	if err != nil {
		tb.Fatalf("the address of %s is not a URL", e.server)
	}
	u.RawQuery = joinParams(u.RawQuery, e.params)
	name := "keywright_test_" + strings.ToLower(rand.Text()[:12])
	drop := "DROP DATABASE " + name //nolint:gosec // the name is ours
	if strings.HasPrefix(u.Scheme, "postgres") {
		drop += " WITH (FORCE)"
	} else {
		u.RawQuery = joinParams("parseTime=true", u.RawQuery) // as GORM advises; a later value wins
	}
	admin := Connect(tb, u.String())
	admin.SetMaxIdleConns(0)
	if _, err := admin.ExecContext(tb.Context(), "CREATE DATABASE "+name); err != nil {
		tb.Fatalf("create a database: %v", err)
	}
	tb.Cleanup(func() {
		if private {
			return // its data goes with it
		}
		if _, err := admin.ExecContext(context.Background(), drop); err != nil {
			tb.Errorf("drop the database: %v", err)
		}
	})
	u.Path = "/" + name
	return u.String()
}

// Open returns a pool on an empty database.
func (e Engine) Open(tb testing.TB) *sql.DB {
	tb.Helper()
	return Connect(tb, e.DSN(tb))
}

// Connect returns a pool that is closed when the test ends.
func Connect(tb testing.TB, address string) *sql.DB {
	tb.Helper()
	db, err := parse(tb, address).Open(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = db.Close() })
	return db
}

// GORM returns a silent GORM session on a pool that is closed when the test ends.
func GORM(tb testing.TB, address string) *gorm.DB {
	tb.Helper()
	db, err := gorm.Open(parse(tb, address).Dialector(Connect(tb, address)), &gorm.Config{Logger: logger.Discard})
	if err != nil {
		tb.Fatal(err)
	}
	return db
}

func parse(tb testing.TB, address string) dsn.Source {
	tb.Helper()
	source, err := dsn.Parse(address)
	if err != nil {
		tb.Fatal(err)
	}
	return source
}

func joinParams(a, b string) string { return strings.Trim(a+"&"+b, "&") }
