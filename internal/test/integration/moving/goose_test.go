package moving_test

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/pressly/goose/v3"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/migrations"
)

// ownHistory applies an application's first migration, and returns its folder.
func (a *app) ownHistory() (dir string) {
	dir = a.TempDir()
	a.must(os.CopyFS(dir, fstest.MapFS{"00001_create_tables.sql": {Data: []byte("-- +goose Up\nCREATE TABLE notes (id BIGINT PRIMARY KEY, body TEXT);\n")}}))
	a.gooseUp(dir)
	return dir
}

// gooseUp returns the database's last version.
func (a *app) gooseUp(dir string, options ...goose.ProviderOption) int64 {
	a.Helper()
	provider, err := goose.NewProvider(pick(a, goose.DialectMySQL, goose.DialectPostgres, goose.DialectSQLite3), a.pool(a.old), os.DirFS(dir), options...)
	a.must(err)
	_, err = provider.Up(a.Context())
	a.must(err)
	version, err := provider.GetDBVersion(a.Context())
	a.must(err)
	return version
}

func TestOurMigrationsJoinTheApplicationsHistory(t *testing.T) {
	engines := []testdb.Engine{testdb.SQLite, testdb.Postgres, testdb.MySQL.With("mysql", "parseTime=true"), testdb.MariaDB.With("mariadb", "parseTime=true")}
	for _, order := range []string{"files", "files after the plugin", "Go"} {
		t.Run(order, func(t *testing.T) {
			eachApp(t, engines, func(a *app) {
				dir := a.ownHistory()
				if order == "files after the plugin" {
					a.deploy(leased)
				}
				if order == "Go" {
					ours := goose.NewGoMigration(42, &goose.GoFunc{RunDB: migrations.Up}, &goose.GoFunc{RunDB: migrations.Down})
					a.equal(a.gooseUp(dir, goose.WithGoMigrations(ours)), int64(42))
				} else {
					written, err := migrations.Adopt(dir, a.old.Name(), 42)
					a.must(err)
					a.equal(a.gooseUp(dir), int64(41+len(written)))
				}
				applied, available, err := migrations.Status(a.Context(), a.pool(a.old))
				a.must(err)
				a.equal(applied, available)
				db, _ := a.deploy(leased)
				a.must(db.Create(&snowflakeNote{}).Error)
			})
		})
	}
}
