// Package migrations_test runs the migrations on every engine.
package migrations_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

// An application's own migration, which ours must leave alone.
func init() {
	goose.AddNamedMigrationContext("00001_application.go", func(context.Context, *sql.Tx) error {
		return errors.New("the library ran the application's migration")
	}, nil)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exec(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.ExecContext(context.Background(), statement)
		must(t, err)
	}
}

func wantCurrent(t *testing.T, db *sql.DB, want bool) {
	t.Helper()
	applied, available, err := migrations.Status(t.Context(), db)
	must(t, err)
	_, err = sqlregistry.New(t.Context(), db, sqlregistry.Config{})
	if (applied == available) != want || (err == nil) != want {
		t.Fatalf("the version is %d of %d and the registry says %v; want current = %v", applied, available, err, want)
	}
}

func TestReplicasStartTogether(t *testing.T) {
	t.Parallel()
	engines := testdb.All(testdb.PgBouncer,
		testdb.MySQL.With("mysql-no-parsetime", "parseTime=false"),
		testdb.Postgres.With("postgres-serializable", "default_transaction_isolation=serializable"),
		testdb.SQLite.With("sqlite-no-busy-timeout", "_pragma=busy_timeout(0)"))
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		pools, errs := make([]*sql.DB, 8), make([]error, 8)
		for i := range pools {
			pools[i] = testdb.Connect(t, address)
			pools[i].SetMaxOpenConns(1)
		}
		var wg sync.WaitGroup
		for i, db := range pools {
			wg.Go(func() { errs[i] = migrations.Up(t.Context(), db) })
		}
		wg.Wait()
		must(t, errors.Join(errs...))
		wantCurrent(t, pools[0], true)

		var records int
		must(t, pools[0].QueryRowContext(t.Context(), "SELECT COUNT(*) FROM keywright_schema_version WHERE version_id = 1").Scan(&records))
		if records != 1 {
			t.Errorf("the migration is recorded %d times", records)
		}
		must(t, migrations.Down(t.Context(), pools[1])) // would wait for a lock that had leaked
	})
}

func TestDownIsRefusedWhileKeysCouldRepeat(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(testdb.PgBouncer), func(t *testing.T, e testdb.Engine) {
		ctx, db := t.Context(), e.Open(t)
		db.SetMaxOpenConns(1)
		wantCurrent(t, db, false)
		must(t, migrations.Down(ctx, db)) // nothing to do
		must(t, migrations.Up(ctx, db))
		r, err := sqlregistry.New(ctx, db, sqlregistry.Config{Nodes: keys.NodeRange{Count: 1}})
		must(t, err)
		wantRefusal := func(why string) {
			t.Helper()
			if err := migrations.Down(ctx, db); !errors.Is(err, migrations.ErrInUse) {
				t.Fatalf("with %s, Down returned %v", why, err)
			}
			wantCurrent(t, db, true)
		}

		now := time.Now()
		l, err := r.Acquire(ctx, keys.Claim{Now: now, Until: now.Add(-time.Hour), Window: time.Hour})
		must(t, err)
		wantRefusal("a lease")
		must(t, r.Release(ctx, l, now.Add(time.Hour)))
		wantRefusal("a future mark")

		exec(t, db, "UPDATE keywright_nodes SET mark_us = 1")
		must(t, migrations.Down(ctx, db))
		wantCurrent(t, db, false)
		must(t, migrations.Up(ctx, db))
		wantCurrent(t, db, true)
	})
}

// applyByHand is a team's own migration tool.
func applyByHand(t *testing.T, db *sql.DB) {
	t.Helper()
	d, err := engine.Detect(t.Context(), db)
	must(t, err)
	files, err := migrations.SQL(d.Name)
	must(t, err)
	names, err := fs.Glob(files, "*.sql")
	must(t, err)
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		must(t, err)
		up, _, _ := strings.Cut(string(text), "-- +goose Down")
		exec(t, db, strings.Split(strings.TrimSuffix(strings.TrimSpace(up), ";"), ";\n")...)
	}
	if _, available, _ := migrations.Status(t.Context(), db); int(available) != len(names) {
		t.Fatalf("%s has %d migrations, want %d", d.Name, len(names), available)
	}
}

// withoutDDL returns a pool that can read the tables and cannot create any.
func withoutDDL(t *testing.T, address string) *sql.DB {
	t.Helper()
	u, err := url.Parse(address)
	must(t, err)
	admin, user := testdb.Connect(t, address), "keywright_"+strings.ToLower(rand.Text()[:10])
	switch u.Scheme {
	case "sqlite":
		return testdb.Connect(t, address+"?_pragma=query_only(1)")
	case "mysql":
		exec(t, admin, "CREATE USER "+user+" IDENTIFIED BY 'secret'", "GRANT SELECT ON "+u.Path[1:]+".* TO "+user)
	default:
		exec(t, admin, "CREATE USER "+user+" PASSWORD 'secret' IN ROLE pg_read_all_data",
			"REVOKE CREATE ON SCHEMA public FROM PUBLIC") // as from PostgreSQL 15 on
	}
	t.Cleanup(func() { exec(t, admin, "DROP USER "+user) })
	u.User = url.UserPassword(user, "secret")
	return testdb.Connect(t, u.String())
}

func TestUpNeedsNoDDLRightsWhenCurrent(t *testing.T) {
	t.Parallel()
	appliers := map[string]func(*testing.T, *sql.DB){
		"by Up":   func(t *testing.T, db *sql.DB) { must(t, migrations.Up(t.Context(), db)) },
		"by hand": applyByHand,
	}
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		for name, apply := range appliers {
			t.Run(name, func(t *testing.T) {
				address := e.DSN(t)
				limited := withoutDDL(t, address)
				err := migrations.Up(t.Context(), limited)
				if err == nil || !strings.Contains(err.Error(), "denied") && !strings.Contains(err.Error(), "readonly") {
					t.Fatalf("without tables or rights, Up returned %v", err)
				}
				apply(t, testdb.Connect(t, address))
				must(t, migrations.Up(t.Context(), limited))
				wantCurrent(t, limited, true)
			})
		}
	})
}

func TestDownLeavesAnotherToolsTables(t *testing.T) {
	db := testdb.SQLite.Open(t)
	applyByHand(t, db)
	if err := migrations.Down(t.Context(), db); err == nil || !strings.Contains(err.Error(), "another tool") {
		t.Fatalf("Down returned %v", err)
	}
	wantCurrent(t, db, true)
}

// Each damage is what a run leaves when it is killed at some point, on an engine
// whose DDL is not transactional, or when it is cancelled on SQLite.
func TestInterruptedRunsCanBeFinished(t *testing.T) {
	t.Parallel()
	const forget = "DELETE FROM keywright_schema_version"
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		ctx, db := t.Context(), e.Open(t)
		for _, damage := range [][]string{{forget}, {forget, "DROP TABLE keywright_namespaces"}} {
			must(t, migrations.Up(ctx, db))
			exec(t, db, damage...)
			must(t, migrations.Up(ctx, db))
			wantCurrent(t, db, true)
			exec(t, db, damage...)
			must(t, migrations.Down(ctx, db))
			wantCurrent(t, db, false)
		}

		must(t, migrations.Up(ctx, db))
		exec(t, db, "DROP TABLE keywright_nodes")
		if err := migrations.Up(ctx, db); err == nil || !strings.Contains(err.Error(), "keywright_nodes is gone") {
			t.Fatalf("with the marks lost, Up returned %v", err)
		}
		must(t, migrations.Down(ctx, db))
		wantCurrent(t, db, false)
	})
}

func TestSQLRefusesAnUnknownEngine(t *testing.T) {
	for _, engine := range []string{"", ".", "oracle", "mysql/00001_create_tables.sql"} {
		if _, err := migrations.SQL(engine); err == nil {
			t.Errorf("SQL(%q) succeeded", engine)
		}
	}
}
