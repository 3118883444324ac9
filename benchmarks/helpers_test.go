package benchmarks_test

import (
	"bytes"
	"crypto/rand"
	"database/sql"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/benchmarks"
	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// small returns a quick configuration. Other tests use the same servers, so
// nothing may rely on a server-wide counter.
func small(address string, rows int, keys ...string) benchmarks.Config {
	c := benchmarks.DefaultConfig()
	c.DSNs, c.Rows, c.Keys, c.Repeat, c.Batch = []string{address}, rows, keys, 1, 100
	c.Settle = 0
	return c
}

// measure runs the benchmark and reads its JSON back. Kept tables go when the test ends.
func measure(t *testing.T, c benchmarks.Config) *results.File {
	t.Helper()
	measured, err := benchmarks.Run(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	var saved bytes.Buffer
	if err := measured.Write(&saved, "json"); err != nil {
		t.Fatal(err)
	}
	file, err := results.Read(&saved)
	if err != nil {
		t.Fatal(err)
	}
	// PostgreSQL's and SQLite's go with the test's database.
	if schema, _, _ := strings.Cut(file.Runs[0].Table, "."); c.Keep && isInnoDB(c.DSNs[0]) && strings.HasPrefix(schema, "keywright_bench_") {
		later(t, testdb.Connect(t, c.DSNs[0]), "DROP SCHEMA "+schema)
	}
	return file
}

func isInnoDB(address string) bool { return strings.HasPrefix(address, "mysql") }

func exec(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

func later(t *testing.T, db *sql.DB, statements ...string) {
	t.Cleanup(func() { exec(t, db, statements...) })
}

func ask[T any](t *testing.T, db *sql.DB, query string) (answer T) {
	t.Helper()
	if err := db.QueryRow(query).Scan(&answer); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return answer
}

func noted(e results.Evidence, part string) bool {
	return slices.ContainsFunc(e.Notes, func(note string) bool { return strings.Contains(note, part) })
}

// limitedUser returns the address of a new user who has the rights given, on
// the test's database only, and may not create a schema.
func limitedUser(t *testing.T, address string, mayCreateTables bool) string {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	admin, name, password := testdb.Connect(t, address), "keywright_"+strings.ToLower(rand.Text()[:12]), rand.Text()
	if isInnoDB(address) {
		rights := map[bool]string{true: "ALL", false: "SELECT"}[mayCreateTables]
		exec(t, admin, "CREATE USER "+name+" IDENTIFIED BY '"+password+"'", "GRANT "+rights+" ON "+u.Path[1:]+".* TO "+name)
		later(t, admin, "DROP USER "+name)
	} else {
		rights := map[bool]string{true: "ALL", false: "USAGE"}[mayCreateTables]
		exec(t, admin, "REVOKE CREATE ON SCHEMA public FROM PUBLIC") // before PostgreSQL 15, every role has it
		exec(t, admin, "CREATE USER "+name+" PASSWORD '"+password+"'", "GRANT "+rights+" ON SCHEMA public TO "+name)
		later(t, admin, "DROP OWNED BY "+name, "DROP USER "+name)
	}
	u.User = url.UserPassword(name, password)
	return u.String()
}

// objects counts what exists in the test's database. On MySQL a run works in a
// database beside it, whose name the caller supplies.
func objects(t *testing.T, db *sql.DB, e testdb.Engine, schema string) int {
	t.Helper()
	switch e {
	case testdb.SQLite:
		return ask[int](t, db, "SELECT count(*) FROM sqlite_schema")
	case testdb.Postgres:
		return ask[int](t, db, "SELECT (SELECT count(*) FROM pg_class) + (SELECT count(*) FROM pg_namespace) + (SELECT count(*) FROM pg_extension)")
	}
	return ask[int](t, db, `SELECT (SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE())
		+ (SELECT COUNT(*) FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = '`+schema+`')`)
}

var servers = []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}
