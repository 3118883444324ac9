package migrations_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	osexec "os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/migrations"
)

// A downRunner runs the down steps of an engine's files, and returns the errors that it met.
type downRunner func(t *testing.T, e testdb.Engine, address string) string

func downStep(t *testing.T, e testdb.Engine) string {
	t.Helper()
	files, err := migrations.SQL(e.Name)
	must(t, err)
	names, err := fs.Glob(files, "*.sql")
	must(t, err)
	var steps string
	for _, name := range slices.Backward(names) {
		text, err := fs.ReadFile(files, name)
		must(t, err)
		_, down, _ := strings.Cut(string(text), "-- +goose Down")
		steps += down
	}
	return steps
}

// withPsql runs psql -f, which goes on after an error.
func withPsql(t *testing.T, e testdb.Engine, address string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "down.sql")
	must(t, os.WriteFile(file, []byte(downStep(t, e)), 0o600))
	cache, _ := os.UserCacheDir()
	for _, dir := range []string{os.Getenv("KEYWRIGHT_POSTGRES_BIN"), "/var/cache/keywright/postgres/bin", cache + "/keywright/postgres/bin", ""} {
		if psql, err := osexec.LookPath(filepath.Join(dir, "psql")); err == nil {
			out, err := osexec.CommandContext(t.Context(), psql, "--no-psqlrc", "--quiet", "-f", file, address).CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			return string(out)
		}
	}
	testdb.Missing(t, "psql is not installed")
	return ""
}

// ignoringErrors sends each statement whatever became of the last, as mysql --force and the sqlite3 shell do.
func ignoringErrors(t *testing.T, e testdb.Engine, address string) string {
	t.Helper()
	db := testdb.Connect(t, address)
	defer db.Close()
	db.SetMaxOpenConns(1)
	var failures strings.Builder
	for statement := range strings.SplitSeq(strings.TrimSpace(downStep(t, e)), ";\n") {
		if _, err := db.ExecContext(t.Context(), statement); err != nil {
			fmt.Fprintln(&failures, err)
		}
	}
	return failures.String()
}

func newGoose(t *testing.T, e testdb.Engine, db *sql.DB) *goose.Provider {
	t.Helper()
	files, err := migrations.SQL(e.Name)
	must(t, err)
	dialect := map[string]goose.Dialect{
		"sqlite": goose.DialectSQLite3, "mysql": goose.DialectMySQL, "mariadb": goose.DialectMySQL, "postgres": goose.DialectPostgres,
	}[e.Name]
	provider, err := goose.NewProvider(dialect, db, files, goose.WithDisableGlobalRegistry(true))
	must(t, err)
	return provider
}

func withGoose(t *testing.T, e testdb.Engine, address string) string {
	t.Helper()
	if _, err := newGoose(t, e, testdb.Connect(t, address)).DownTo(t.Context(), 0); err != nil {
		return err.Error()
	}
	return ""
}

// tablesLeft counts the tables that hold data.
func tablesLeft(t *testing.T, db *sql.DB) (n int) {
	t.Helper()
	for _, table := range []string{"namespaces", "nodes", "sequences", "series", "requests", "server", "reaches", "sequence_notes"} {
		if _, err := db.ExecContext(t.Context(), "DELETE FROM keywright_"+table+" WHERE 1 = 0"); err == nil {
			n++
		}
	}
	return n
}

func TestTheFilesDropNothingThatIsInUse(t *testing.T) {
	t.Parallel()
	future := time.Now().Add(time.Hour).UnixMicro()
	engines := []testdb.Engine{testdb.SQLite, testdb.Postgres,
		testdb.MySQL.With("mysql", "sql_require_primary_key=1"), testdb.MariaDB.With("mariadb", "check_constraint_checks=0")}
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) {
		client := ignoringErrors
		if e == testdb.Postgres {
			client = withPsql
		}
		for name, down := range map[string]downRunner{"a client": client, "goose": withGoose} {
			t.Run(name, func(t *testing.T) {
				address := e.DSN(t)
				db := testdb.Connect(t, address)
				_, err := newGoose(t, e, db).Up(t.Context())
				must(t, err)
				for _, alive := range []struct{ table, row string }{
					{"keywright_sequences", "'tickets', 1, 0, 500"},
					{"keywright_series", "'invoices', 7"},
					{"keywright_requests", fmt.Sprint("'pay', 'r', 'k', ", future)},
					{"keywright_nodes", fmt.Sprintf("'eu', 3, 't', 'web:41', 1, %d, 1", future)},
					{"keywright_nodes", fmt.Sprintf("'eu', 4, '', 'web:41', %d, 1, 1", future)},
				} {
					exec(t, db, "INSERT INTO "+alive.table+" VALUES ("+alive.row+")")
					if failures, left := down(t, e, address), tablesLeft(t, db); left != 8 || !strings.Contains(failures, "keywright_in_use") {
						t.Fatalf("with a row in %s, %d of 8 tables are left, after: %s", alive.table, left, failures)
					}
					exec(t, db, "DELETE FROM "+alive.table)
				}

				// A guard that cannot read a table has not found the others unused.
				exec(t, db, "ALTER TABLE keywright_series RENAME TO aside")
				if failures, left := down(t, e, address), tablesLeft(t, db); left != 7 || failures == "" {
					t.Fatalf("with a table missing, %d of 7 tables are left, after: %s", left, failures)
				}
				exec(t, db, "ALTER TABLE aside RENAME TO keywright_series",
					"INSERT INTO keywright_nodes VALUES ('eu', 3, 't', 'web:41', 1, 1, 1)", "INSERT INTO keywright_requests VALUES ('pay', 'r', 'k', 1)")
				if failures, left := down(t, e, address), tablesLeft(t, db); left != 0 || failures != "" {
					t.Fatalf("%d unused tables are left, after: %s", left, failures)
				}
			})
		}
	})
}

// The down step's snapshot is older than the lock that it has waited for.
func TestThePostgresFileSeesARowThatItWaitedFor(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	db := testdb.Postgres.Open(t)
	_, err := newGoose(t, testdb.Postgres, db).Up(ctx)
	must(t, err)
	writer, err := db.BeginTx(ctx, nil)
	must(t, err)
	_, err = writer.ExecContext(ctx, "INSERT INTO keywright_series VALUES ('invoices', 7)")
	must(t, err)

	down, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	must(t, err)
	step, result := downStep(t, testdb.Postgres), make(chan error, 1)
	go func() {
		_, err := down.ExecContext(ctx, step)
		result <- errors.Join(err, down.Commit())
	}()
	for waiters := 0; waiters == 0; time.Sleep(10 * time.Millisecond) {
		must(t, db.QueryRowContext(ctx, postgresWaiters).Scan(&waiters))
	}
	must(t, writer.Commit())
	if err, left := <-result, tablesLeft(t, db); left != 8 || !strings.Contains(fmt.Sprint(err), "keywright_in_use") {
		t.Fatalf("%d of 8 tables are left, after: %v", left, err)
	}
}
