package audits

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/migrations"
)

func wantNotChecked(t *testing.T, report *audit.Report, table, reason string) {
	t.Helper()
	if !slices.ContainsFunc(report.NotChecked, func(n audit.NotChecked) bool { return n.Table == table && strings.Contains(n.Reason, reason) }) {
		t.Errorf("%q is not unchecked for %q: %v", table, reason, report.NotChecked)
	}
}

func TestAnEmptyDatabaseAndAMistypedNameAreNotClean(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(testdb.PgBouncer), func(t *testing.T, e testdb.Engine) {
		db := e.Open(t)
		wantNotChecked(t, run(t, db, audit.Config{}), "", "no tables")
		for _, config := range []audit.Config{{Schemas: []string{"mistyped"}}, {Tables: []string{"mistyped"}}} {
			if _, err := audit.Run(t.Context(), db, config); err == nil || !strings.Contains(err.Error(), `"mistyped"`) {
				t.Errorf("%+v: got %v", config, err)
			}
		}
	})
}

func TestAnUnfinishedConversionAddsNothing(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.Postgres}, func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		exec(t, db, "CREATE TABLE users (id BIGINT PRIMARY KEY);\nCREATE TABLE posts (id INT PRIMARY KEY, user_id INT);")
		remedy := run(t, db, audit.Config{}).Findings[0].Remedy
		shell(t, address, remedy+" --execute --no-swap")
		report := run(t, db, audit.Config{})
		wantFindings(t, report, "warning narrow-reference posts.user_id")
		if len(report.Tables) != 2 || report.Findings[0].Remedy != remedy {
			t.Errorf("got %+v", report)
		}
	})
}

func TestABusyCounterIsNotBehind(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres.Open(t)
	exec(t, db, "CREATE TABLE events (id bigserial PRIMARY KEY);")
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		for {
			_, err := db.ExecContext(t.Context(), "INSERT INTO events DEFAULT VALUES")
			select {
			case <-stop:
				stopped <- err
				return
			default:
			}
		}
	}()
	for range 3 {
		wantFindings(t, run(t, db, audit.Config{}))
	}
	close(stop)
	if err := <-stopped; err != nil {
		t.Fatal(err)
	}
}

func TestALargeTableIsSampledAndNoValueIsShown(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		exec(t, db, "CREATE TABLE users (id CHAR(36) PRIMARY KEY);\nCREATE TABLE posts (id BIGINT PRIMARY KEY);\n"+
			"INSERT INTO users SELECT CONCAT('017f22e2-79b0-7cc3-98c4-dc0c0c0', 10000 + i) FROM "+series(3000)+";\n"+
			"INSERT INTO posts SELECT i FROM "+series(3000)+";\nINSERT INTO posts VALUES (1050118621198921728);")
		report := run(t, db, audit.Config{})
		wantFindings(t, report, "warning text-uuid users.id")
		if posts, users := report.Tables[0], report.Tables[1]; posts.Kind != "snowflake" || users.Kind != "uuidv7-text" || users.RowsExact {
			t.Errorf("got %+v", report.Tables)
		}
		for _, format := range []string{"table", "markdown", "html", "json", "prometheus"} {
			out := shell(t, address, "keywright audit --fail-on never --format "+format)
			if all := strings.ReplaceAll(out, ",", ""); strings.Contains(all, "017f22e2") || strings.Contains(all, "10501186") {
				t.Errorf("a key is in %s", all)
			}
		}
	})
}

// newerNotes are enough sound rows to hide an older one from the sample.
var newerNotes = "\nINSERT INTO users VALUES (7);\nINSERT INTO notes SELECT 3 + i, '7' FROM " + series(300) + ";"

func TestARemedyStopsAtAValueThatTheSampleMissed(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		exec(t, db, "CREATE TABLE users (id INT PRIMARY KEY);\nCREATE TABLE notes (id INT PRIMARY KEY, user_id VARCHAR(36));\nINSERT INTO notes VALUES (1, '1.5');"+newerNotes)
		if err := runScript(t, db, sqlOf(t, address, run(t, db, audit.Config{}).Findings[0])); err == nil {
			t.Fatal("the remedy converted '1.5'")
		}
		db.Close()
		if got := text(t, testdb.Connect(t, address), "SELECT user_id FROM notes WHERE id = 1"); got != "1.5" {
			t.Errorf("the row now holds %q", got)
		}
	})
}

// The sqlite3 shell runs the rest of a script after a statement has failed.
func TestASQLiteRemedyThatFailsLosesNothing(t *testing.T) {
	t.Parallel()
	for name, breaks := range map[string]*strings.Replacer{
		"a number that would be rounded": strings.NewReplacer(),
		"a table that cannot be made":    strings.NewReplacer("CREATE TABLE notes", "MISTYPED notes"),
	} {
		address := testdb.SQLite.DSN(t)
		db := testdb.Connect(t, address)
		db.SetMaxOpenConns(1)
		exec(t, db, "CREATE TABLE users (id INT PRIMARY KEY);\nCREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, user_id TEXT);\n"+
			"INSERT INTO notes VALUES (3, '12345678901234567890123');"+newerNotes)
		for statement := range strings.SplitSeq(breaks.Replace(sqlOf(t, address, run(t, db, audit.Config{}).Findings[0])), ";\n") {
			_, _ = db.ExecContext(t.Context(), statement)
		}
		if got := text(t, db, "SELECT user_id || ' ' || seq FROM notes, sqlite_sequence WHERE id = 3"); got != "12345678901234567890123 303" {
			t.Errorf("after %s, the row and the counter are %q", name, got)
		}
	}
}

func TestRegistriesAreSplitOnlyWhereTheyOverlap(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		db := e.Open(t)
		if err := migrations.Up(t.Context(), db); err != nil {
			t.Fatal(err)
		}
		home, other, like := run(t, db, audit.Config{}).Tables[0].Schema, "z_"+strings.ToLower(rand.Text()[:8]), "LIKE %s"
		exec(t, db, "CREATE SCHEMA "+other)
		if e.Name == "postgres" {
			like = "(LIKE %s INCLUDING ALL)"
		} else {
			defer exec(t, db, "DROP SCHEMA "+other)
		}
		for _, table := range []string{"keywright_nodes", "keywright_sequences"} {
			exec(t, db, fmt.Sprintf("CREATE TABLE %s.%s "+like, other, table, table))
		}
		claim := func(schema string, node, remainder int) {
			exec(t, db, fmt.Sprintf("INSERT INTO %s.keywright_nodes VALUES ('default', %d, '', '', 1, 1, 1);\n"+
				"DELETE FROM %[1]s.keywright_sequences;\nINSERT INTO %[1]s.keywright_sequences VALUES ('s', 2, %[3]d, 9), ('notes', 0, 0, 0);", schema, node, remainder))
		}
		both := audit.Config{Schemas: []string{home, other}}
		claim(home, 1, 0)
		claim(other, 2, 1)
		wantFindings(t, run(t, db, both))
		claim(other, 1, 0)
		wantFindings(t, run(t, db, both), "warning split-registry keywright_nodes", "warning split-registry keywright_sequences")
	})
}
