// Package sqlregistry_test runs the SQL registry on every engine.
package sqlregistry_test

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/registrytest"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
	"github.com/keywright/keywright/sqltypes"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func migrated(t *testing.T, e testdb.Engine) *sql.DB {
	t.Helper()
	db := e.Open(t)
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	must(t, migrations.Up(t.Context(), db))
	return db
}

func registry(t *testing.T, db *sql.DB, config sqlregistry.Config) *sqlregistry.Registry {
	t.Helper()
	r, err := sqlregistry.New(t.Context(), db, config)
	must(t, err)
	return r
}

func generator(t *testing.T, config keys.SnowflakeConfig) *keys.Snowflake {
	t.Helper()
	g, err := keys.NewSnowflake(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { _ = g.Close() })
	return g
}

func TestConformance(t *testing.T) {
	t.Parallel()
	engines := testdb.All(testdb.PgBouncer,
		testdb.MySQL.With("mysql-unusual-session",
			"parseTime=false&clientFoundRows=true&interpolateParams=true&time_zone=%27%2B09:00%27&transaction_isolation=%27SERIALIZABLE%27&sql_mode=%27%27"),
		testdb.Postgres.With("postgres-unusual-session", "default_transaction_isolation=serializable&timezone=Asia/Tokyo"))
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e)
		registrytest.Run(t, func(t *testing.T) registrytest.Opener {
			return func(nodes keys.NodeRange) keys.Registry {
				return registry(t, db, sqlregistry.Config{Namespace: t.Name(), Nodes: nodes})
			}
		})
	})
}

func TestNamespacesAreComparedByteForByte(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e)
		long := strings.Repeat("x", 254)
		for _, name := range []string{"a", "A", "a ", "á", "🔑", "🔒", `'; DROP TABLE keywright_nodes; --\`, "?", long + "1", long + "2"} {
			// Node 0 is free only in a namespace of its own.
			generator(t, keys.SnowflakeConfig{Registry: registry(t, db, sqlregistry.Config{Namespace: name, Nodes: keys.NodeRange{Count: 1}})})
		}
		for _, name := range []string{long + "12", "a\x00", "\xff"} {
			if _, err := sqlregistry.New(t.Context(), db, sqlregistry.Config{Namespace: name}); err == nil {
				t.Errorf("the namespace %.20q was accepted", name)
			}
		}
	})
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	want := func(t *testing.T, db *sql.DB, text string) {
		t.Helper()
		if _, err := sqlregistry.New(t.Context(), db, sqlregistry.Config{}); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want an error that says %q", err, text)
		}
	}
	want(t, nil, "nil")
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) { want(t, e.Open(t), "migrations.Up") })
	t.Run("autocommit off", func(t *testing.T) {
		address := testdb.MySQL.DSN(t)
		must(t, migrations.Up(t.Context(), testdb.Connect(t, address)))
		want(t, testdb.Connect(t, address+"&autocommit=0"), "autocommit")
	})
}

func TestNothingIsReservedOnceAutocommitIsOff(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB}, func(t *testing.T, e testdb.Engine) {
		ctx, db := t.Context(), migrated(t, e)
		db.SetMaxOpenConns(1)
		r, claim := registry(t, db, sqlregistry.Config{}), keys.Claim{Now: time.Now(), Until: time.Now(), Window: time.Minute}
		lease, err := r.Acquire(ctx, claim)
		must(t, err)
		tickets, err := sequence.New(ctx, db, sequence.Config{Name: "tickets", MaxWait: time.Minute})
		must(t, err)
		defer tickets.Close()

		_, err = db.ExecContext(ctx, "SET autocommit = 0")
		must(t, err)
		_, extendErr := r.Extend(ctx, lease, claim)
		_, acquireErr := r.Acquire(ctx, claim)
		_, ticketErr := tickets.Next(ctx)
		for i, err := range []error{extendErr, acquireErr, ticketErr} {
			if err == nil || !strings.Contains(err.Error(), "autocommit is off") {
				t.Errorf("call %d returned %v", i, err)
			}
		}
	})
}

func TestSkewIsMeasuredAndBounded(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		r := registry(t, migrated(t, e), sqlregistry.Config{})
		skewed := func(d time.Duration) keys.SnowflakeConfig {
			return keys.SnowflakeConfig{Registry: r, Now: func() time.Time { return time.Now().Add(d) }}
		}
		for _, skew := range []time.Duration{-40 * time.Second, 40 * time.Second} {
			if got := generator(t, skewed(skew)).Stats().Skew; (got - skew).Abs() > 15*time.Second {
				t.Errorf("a skew of %v was measured as %v", skew, got)
			}
			if _, err := keys.NewSnowflake(t.Context(), skewed(3*skew)); !errors.Is(err, keys.ErrClockSkew) {
				t.Errorf("a skew of %v gave %v", 3*skew, err)
			}
		}
	})
}

func TestCleanRestartsNeverRunOutOfNodes(t *testing.T) {
	t.Parallel()
	db := migrated(t, testdb.Postgres.With("postgres", "synchronous_commit=off"))
	seen := map[sqltypes.Snowflake]bool{}
	for range 2000 { // about twice the nodes that there are
		g := generator(t, keys.SnowflakeConfig{Registry: registry(t, db, sqlregistry.Config{}), MaxWait: time.Minute})
		id, err := g.Next(t.Context())
		must(t, errors.Join(err, g.Close()))
		if seen[id] {
			t.Fatalf("%d came twice", id)
		}
		seen[id] = true
	}
}

// nextUntil asks for keys until the outcome is the wanted one. Any other error fails the test.
func nextUntil(t *testing.T, g *keys.Snowflake, want error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		_, err := g.Next(context.Background())
		if errors.Is(err, want) {
			return
		}
		if err != nil && !errors.Is(err, keys.ErrUnavailable) {
			t.Fatal(err)
		}
	}
	t.Fatalf("the outcome never was %v", want)
}

func TestLongTransactionGetsAnErrorAndNoDeadlock(t *testing.T) {
	t.Parallel()
	run := func(t *testing.T, db *sql.DB) {
		g := generator(t, keys.SnowflakeConfig{Registry: registry(t, db, sqlregistry.Config{}), Window: 300 * time.Millisecond, MaxWait: 50 * time.Millisecond})
		tx, err := db.BeginTx(t.Context(), nil)
		must(t, err)
		_, err = tx.ExecContext(t.Context(), "CREATE TABLE orders (id BIGINT)")
		must(t, err)
		nextUntil(t, g, keys.ErrUnavailable)
		must(t, tx.Commit())
		nextUntil(t, g, nil)
	}
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e)
		db.SetMaxOpenConns(1)
		run(t, db)
	})
	t.Run("sqlite write lock", func(t *testing.T) { run(t, migrated(t, testdb.SQLite)) })
}

func TestBusyPoolStillRenews(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		const window = 500 * time.Millisecond
		db := migrated(t, e)
		db.SetMaxOpenConns(2)
		g := generator(t, keys.SnowflakeConfig{Registry: registry(t, db, sqlregistry.Config{}), Window: window, MaxWait: 100 * time.Millisecond})
		goal, giveUp := time.Now().Add(3*window), time.Now().Add(time.Minute)
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				for time.Now().Before(giveUp) {
					conn, err := db.Conn(t.Context())
					if err != nil {
						t.Error(err)
						return
					}
					id, err := g.Next(t.Context())
					time.Sleep(5 * time.Millisecond)
					_ = conn.Close()
					if err != nil && !errors.Is(err, keys.ErrUnavailable) {
						t.Error(err)
					}
					if err == nil && (keys.Layout{}).Decode(id).Time.After(goal) {
						return
					}
				}
				t.Error("the lease was not renewed")
			})
		}
		wg.Wait()
	})
}
