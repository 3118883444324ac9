// Package moving_test follows docs/moving.md, and tests what the plugin does
// about the tables and models that an application has already.
package moving_test

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// An app is a database, and the release that runs on it without the plugin.
type app struct {
	*testing.T
	address string
	old     *gorm.DB
}

func newApp(t *testing.T, e testdb.Engine) *app {
	a := &app{T: t, address: e.DSN(t)}
	a.old = testdb.GORM(t, a.address)
	return a
}

func eachApp(t *testing.T, engines []testdb.Engine, f func(*app)) {
	t.Parallel()
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) { f(newApp(t, e)) })
}

var leased = gormplugin.Config{Lease: true}

// deploy starts a replica with the plugin. Its deadline turns a wait for a connection into a failure.
func (a *app) deploy(config gormplugin.Config) (*gorm.DB, *gormplugin.Plugin) {
	a.Helper()
	db, plugin := testdb.GORM(a, a.address), gormplugin.New(config)
	a.must(db.Use(plugin))
	ctx, cancel := context.WithTimeout(a.Context(), 2*time.Minute)
	a.Cleanup(func() { cancel(); a.must(plugin.Close()) })
	return db.WithContext(ctx), plugin
}

func (a *app) pool(db *gorm.DB) *sql.DB {
	pool, err := db.DB()
	a.must(err)
	return pool
}

func (a *app) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a *app) exec(statements ...string) {
	a.Helper()
	testdb.Exec(a, a.pool(a.old), statements...)
}

func (a *app) equal(got, want any) {
	a.Helper()
	if !reflect.DeepEqual(got, want) {
		a.Fatalf("got %+v, want %+v", got, want)
	}
}

func (a *app) refuses(err, want error, phrases ...string) {
	a.Helper()
	for _, phrase := range append(phrases, "") {
		if !errors.Is(err, want) || !strings.Contains(err.Error(), phrase) {
			a.Fatalf("got the error %v, want %q with %q", err, want, phrase)
		}
	}
}

func (a *app) count(table string) (n int) {
	a.Helper()
	a.must(a.old.Raw("SELECT COUNT(*) FROM " + table).Scan(&n).Error)
	return n
}

// pick returns the value for the engine.
func pick[T any](a *app, mysql, postgres, sqlite T) T {
	return map[string]T{"mysql": mysql, "postgres": postgres, "sqlite": sqlite}[a.old.Name()]
}
