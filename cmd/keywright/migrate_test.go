package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
)

func migrateSays(t *testing.T, want string, args ...string) {
	t.Helper()
	out, err := nodesExecute(t.Context(), append([]string{"migrate"}, args...)...)
	if err != nil || !strings.Contains(out, want) {
		t.Fatalf("migrate %s: got %q and %v, want %q", args[0], out, err, want)
	}
}

func TestMigrateUpAndDown(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		migrateSays(t, "tables are absent", "status", "--dsn", address)
		migrateSays(t, "up to date", "up", "--dsn", address)
		migrateSays(t, "up to date", "status", "--dsn", address)

		r, err := sqlregistry.New(t.Context(), db, sqlregistry.Config{})
		nodesMust(t, err)
		g, err := keys.NewSnowflake(t.Context(), keys.SnowflakeConfig{Registry: r})
		nodesMust(t, err)
		_, err = nodesExecute(t.Context(), "migrate", "down", "--dsn", address)
		nodesMust(t, g.Close())
		nodesRefused(t, err, "in use")
		migrateSays(t, "0 of ", "down", "--dsn", address)
	})
}

func TestMigrateSQLCreatesTheTables(t *testing.T) {
	engines := []testdb.Engine{testdb.SQLite, testdb.Postgres,
		testdb.MySQL.With("mysql", "multiStatements=true"), testdb.MariaDB.With("mariadb", "multiStatements=true")}
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) {
		script, err := nodesExecute(t.Context(), "migrate", "sql", e.Name)
		nodesMust(t, err)
		address := e.DSN(t)
		_, err = testdb.Connect(t, address).ExecContext(t.Context(), script)
		nodesMust(t, err)
		migrateSays(t, "up to date", "status", "--dsn", address)
	})
}

func TestMigrateSQLWritesGooseFilesOnce(t *testing.T) {
	dir := t.TempDir()
	_, err := nodesExecute(t.Context(), "migrate", "sql", "postgresql", "--dir", dir)
	nodesRefused(t, err, "--first-version")
	migrateSays(t, "00042_keywright_create_tables.sql", "sql", "postgresql", "--dir", dir, "--first-version", "42")
	text, err := os.ReadFile(filepath.Join(dir, "00042_keywright_create_tables.sql"))
	if err != nil || !strings.Contains(string(text), "-- +goose Down") {
		t.Fatalf("got %q, %v", text, err)
	}
	migrateSays(t, "has all of Keywright's migrations", "sql", "postgres", "--dir", dir)
}

func TestMigrateReadsTheEnvironmentAndShowsNoPassword(t *testing.T) {
	t.Setenv("KEYWRIGHT_DSN", "")
	_, err := nodesExecute(t.Context(), "migrate", "up")
	nodesRefused(t, err, "--dsn or KEYWRIGHT_DSN")
	_, err = nodesExecute(t.Context(), "migrate", "upp")
	nodesRefused(t, err, "unknown command")

	t.Setenv("KEYWRIGHT_DSN", testdb.SQLite.DSN(t))
	migrateSays(t, "up to date", "up")

	t.Setenv("KEYWRIGHT_DSN", "postgres://app:hunter2@127.0.0.1/shop")
	for _, args := range [][]string{{"migrate", "up", "--help"}, {"nodes", "--help"}} {
		if out, err := nodesExecute(t.Context(), args...); err != nil || strings.Contains(out, "hunter2") {
			t.Errorf("%q: got %v and\n%s", args, err, out)
		}
	}
}
