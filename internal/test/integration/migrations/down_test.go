package migrations_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/migrations"
)

func wantInUse(t *testing.T, err error, names string) {
	t.Helper()
	if !errors.Is(err, migrations.ErrInUse) || !strings.Contains(err.Error(), names) {
		t.Fatalf("Down returned %v; want ErrInUse with %q", err, names)
	}
}

func TestDownNamesWhatIsAlive(t *testing.T) {
	t.Parallel()
	future := time.Now().Add(time.Hour).UnixMicro()
	engines := testdb.All(testdb.PgBouncer,
		testdb.MariaDB.With("mariadb-without-check", "check_constraint_checks=0"),
		testdb.MySQL.With("mysql-primary-keys-required", "sql_require_primary_key=1"))
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) {
		ctx, db := t.Context(), e.Open(t)
		db.SetMaxOpenConns(1)
		must(t, migrations.Up(ctx, db))
		for _, alive := range []struct{ table, row, names string }{
			{"keywright_sequences", "'tickets', 1, 0, 500", `the sequence "tickets" has reserved up to 500`},
			{"keywright_series", "'invoices', 7", `the series "invoices" has issued up to 7`},
			{"keywright_requests", fmt.Sprint("'pay', 'r', 'k', ", future), `the scope "pay" has live request keys`},
			{"keywright_nodes", fmt.Sprintf("'eu', 3, 't', 'web:41', 1, %d, 1", future), `node 3 of the namespace "eu" is leased to web:41`},
			{"keywright_nodes", fmt.Sprintf("'eu', 4, '', 'web:41', %d, 1, 1", future), `node 4 of the namespace "eu" has a mark in the future`},
		} {
			exec(t, db, "INSERT INTO "+alive.table+" VALUES ("+alive.row+")")
			wantInUse(t, migrations.Down(ctx, db), alive.names)
			wantCurrent(t, db, true)
			exec(t, db, "DELETE FROM "+alive.table)
		}

		// Neither bookkeeping nor what has expired is in the way.
		exec(t, db, "DELETE FROM keywright_namespaces",
			fmt.Sprintf("INSERT INTO keywright_namespaces VALUES ('', 'x', %d, 0, 1)", future),
			"INSERT INTO keywright_sequences VALUES ('a', 0, 0, 9), ('b', -1, 0, 9)",
			"INSERT INTO keywright_nodes VALUES ('eu', 3, 't', 'web:41', 1, 1, 1)",
			"INSERT INTO keywright_requests VALUES ('pay', 'r', 'k', 1)")
		must(t, migrations.Down(ctx, db))
		for _, table := range []string{"namespaces", "nodes", "sequences", "series", "series_gates", "requests", "server", "reaches", "sequence_notes"} {
			if _, err := db.ExecContext(ctx, "DELETE FROM keywright_"+table); err == nil {
				t.Errorf("keywright_%s is left", table)
			}
		}
	})
}

func TestDownChecksAnotherToolsTables(t *testing.T) {
	db := testdb.SQLite.Open(t)
	applyByHand(t, db)
	exec(t, db, "INSERT INTO keywright_series VALUES ('invoices', 7)")
	wantInUse(t, migrations.Down(t.Context(), db), `"invoices"`)
}

func TestDownLeavesALaterVersion(t *testing.T) {
	db := testdb.SQLite.Open(t)
	must(t, migrations.Up(t.Context(), db))
	exec(t, db, "INSERT INTO keywright_schema_version (version_id, is_applied) VALUES (99, TRUE)")
	if err := migrations.Down(t.Context(), db); err == nil || !strings.Contains(err.Error(), "a later Keywright") {
		t.Fatalf("Down returned %v", err)
	}
	exec(t, db, "DELETE FROM keywright_nodes") // it still exists
}

const postgresWaiters = "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"

func TestDownWaitsForANumberThatIsBeingIssued(t *testing.T) {
	t.Parallel()
	const innodb = "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID() " +
		"AND (info LIKE '%keywright_series %SHARE MODE' OR state LIKE '%metadata lock')"
	waiting := map[string]string{
		"mysql": innodb, "mariadb": innodb, "postgres": postgresWaiters,
	}
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}, func(t *testing.T, e testdb.Engine) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		db := e.Open(t)
		must(t, migrations.Up(ctx, db))
		series, err := sequence.NewGapless(ctx, db)
		must(t, err)
		tx, err := db.BeginTx(ctx, nil)
		must(t, err)
		_, err = series.Next(ctx, tx, "invoices")
		must(t, err)

		result := make(chan error, 1)
		go func() { result <- migrations.Down(ctx, db) }()
		for waiters := 0; waiters == 0; time.Sleep(10 * time.Millisecond) {
			must(t, db.QueryRowContext(ctx, waiting[e.Name]).Scan(&waiters))
		}
		must(t, tx.Commit())
		wantInUse(t, <-result, `"invoices"`)
	})
}

func TestSeveralGoDownTogether(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db := e.Open(t)
		must(t, migrations.Up(t.Context(), db))
		errs := make([]error, 4)
		var wg sync.WaitGroup
		for i := range errs {
			wg.Go(func() { errs[i] = migrations.Down(t.Context(), db) })
		}
		wg.Wait()
		must(t, errors.Join(errs...))
		wantCurrent(t, db, false)
	})
}

// AUTO_INCREMENT counts in steps on a cluster, so version 0 may have any key.
func TestUpRecordsItsVersionWhereItsKeyIsTaken(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), testdb.MariaDB.Open(t)
	must(t, migrations.Up(ctx, db))
	must(t, migrations.Down(ctx, db))
	exec(t, db, "UPDATE keywright_schema_version SET id = 2")
	must(t, migrations.Up(ctx, db))
	wantCurrent(t, db, true)
}
