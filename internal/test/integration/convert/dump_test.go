package convert_test

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// A database is one test's own.
type database struct {
	*sql.DB
	address string
	engine  *engine.Engine
}

func newDatabase(tb testing.TB, e testdb.Engine, statements ...string) *database {
	tb.Helper()
	d := connect(tb, e.DSN(tb))
	d.exec(tb, statements...)
	return d
}

func connect(tb testing.TB, address string) *database {
	tb.Helper()
	if strings.HasPrefix(address, "sqlite:") {
		address += "?_pragma=foreign_keys(1)"
	}
	d := &database{DB: testdb.Connect(tb, address), address: address}
	d.SetMaxIdleConns(writers + 1)
	var err error
	d.engine, err = engine.Identify(tb.Context(), d.DB)
	must(tb, err)
	return d
}

func (d *database) exec(tb testing.TB, statements ...string) {
	tb.Helper()
	testdb.Exec(tb, d.DB, statements...)
}

// rows returns a query's rows, each as its columns' text.
func (d *database) rows(tb testing.TB, query string) [][]string {
	tb.Helper()
	rows, err := d.QueryContext(tb.Context(), query)
	if err != nil {
		tb.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	must(tb, err)
	var all [][]string
	for rows.Next() {
		values, into := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range values {
			into[i] = &values[i]
		}
		must(tb, rows.Scan(into...))
		var row []string
		for _, v := range values {
			row = append(row, map[bool]string{true: v.String, false: "NULL"}[v.Valid])
		}
		all = append(all, row)
	}
	must(tb, rows.Err())
	return all
}

// lines returns a query's rows, sorted, one to a line.
func (d *database) lines(tb testing.TB, query string) []string {
	tb.Helper()
	var lines []string
	for _, row := range d.rows(tb, query) {
		lines = append(lines, fmt.Sprintf("%q", row))
	}
	slices.Sort(lines)
	return lines
}

// value returns the one value that a query selects.
func (d *database) value(tb testing.TB, query string) string {
	tb.Helper()
	return d.rows(tb, query)[0][0]
}

// dump returns the schema as the engine itself writes it out, line by line.
func (d *database) dump(tb testing.TB) []string {
	tb.Helper()
	switch d.engine {
	case engine.Postgres:
		return d.dumpPostgres(tb)
	case engine.SQLite:
		return d.lines(tb, "SELECT type, name, tbl_name, sql FROM sqlite_master WHERE name <> 'sqlite_sequence'")
	}
	var text strings.Builder
	for _, kind := range []struct {
		show, list string
		columns    int // the later ones hold the time of creation
	}{
		{"TABLE", "table_name FROM information_schema.tables WHERE table_schema", 2},
		{"TRIGGER", "trigger_name FROM information_schema.triggers WHERE trigger_schema", 5},
		{"FUNCTION", "routine_name FROM information_schema.routines WHERE routine_type = 'FUNCTION' AND routine_schema", 3},
	} {
		for _, name := range d.rows(tb, "SELECT "+kind.list+" = DATABASE() ORDER BY 1") {
			row := d.rows(tb, "SHOW CREATE "+kind.show+" "+d.engine.Quote(name[0]))[0]
			text.WriteString(strings.Join(row[:kind.columns], "\n") + "\n")
		}
	}
	return strings.Split(counterOrDatabase.ReplaceAllString(text.String(), ""), "\n")
}

var counterOrDatabase = regexp.MustCompile(" AUTO_INCREMENT=\\d+|`keywright_test_\\w+`\\.")

// dumpPostgres runs pg_dump.
func (d *database) dumpPostgres(tb testing.TB) []string {
	tb.Helper()
	// pg_dump must be as new as the server, so each place where scripts/servers may have found one is tried.
	cache, _ := os.UserCacheDir()
	var out []byte
	err := exec.ErrNotFound
	for _, dir := range []string{os.Getenv("KEYWRIGHT_POSTGRES_BIN"), "/var/cache/keywright/postgres/bin", cache + "/keywright/postgres/bin", ""} {
		program := filepath.Join(dir, "pg_dump")
		if _, missing := exec.LookPath(program); err != nil && missing == nil {
			out, err = exec.CommandContext(tb.Context(), program, "--schema-only", d.address).Output()
		}
	}
	if err != nil {
		testdb.Missing(tb, "no pg_dump can dump this server: "+err.Error())
	}
	return slices.DeleteFunc(strings.Split(string(out), "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "--") || strings.HasPrefix(line, `\`)
	})
}

// equalLines fails the test, and shows the first lines that differ, unless got equals want.
func equalLines(tb testing.TB, what string, got, want []string) {
	tb.Helper()
	if slices.Equal(got, want) {
		return
	}
	only := func(a, b []string) string {
		a = slices.Clone(a)
		for _, line := range b {
			if i := slices.Index(a, line); i >= 0 {
				a = slices.Delete(a, i, i+1)
			}
		}
		return strings.Join(a[:min(len(a), 12)], "\n")
	}
	tb.Errorf("%s: %d lines, want %d, in order\nunexpected:\n%s\nmissing:\n%s", what, len(got), len(want), only(got, want), only(want, got))
}
