package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
)

var databaseCommands = []string{"migrate status", "migrate down", "nodes", "nodes repair 0", "nodes layout wide-1ms", "new snowflake"}

func TestOnlyMigrateUpCreatesASQLiteFile(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, address := range []string{"sqlite:a b.db", "file:a%20b.db?_txlock=immediate", "file://" + filepath.ToSlash(dir) + "/a%20b.db"} {
		for _, command := range databaseCommands {
			_, _, err := run(t.Context(), append(strings.Fields(command), "--dsn", address)...)
			nodesRefused(t, err, "no such file")
		}
		migrateSays(t, "up to date", "up", "--dsn", address)
		migrateSays(t, "up to date", "status", "--dsn", address)
		nodesMust(t, os.Remove("a b.db"))
	}
}

func TestAnEmptyDSNDoesNotFallBackToTheEnvironment(t *testing.T) {
	t.Setenv("KEYWRIGHT_DSN", testdb.SQLite.DSN(t))
	migrateSays(t, "up to date", "up")
	for _, command := range databaseCommands {
		_, _, err := run(t.Context(), strings.Fields(command+" --dsn=")...)
		nodesRefused(t, err, "with --dsn")
	}
}
