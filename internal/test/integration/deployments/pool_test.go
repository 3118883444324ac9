package deployments_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/keys/sqlregistry"
)

// Each connection that comes free goes to one of 490 waiters at random. On equal
// terms, a renewal would wait for half a minute for each of its statements.
func TestARenewalGoesAheadInAFullPool(t *testing.T) {
	t.Parallel()
	db := migrated(t, testdb.Postgres.DSN(t))
	db.SetMaxOpenConns(10)
	db.SetMaxIdleConns(10)
	const window = 9 * time.Second
	g := generator(t, keys.SnowflakeConfig{Registry: registry(t, db, sqlregistry.Config{}), Window: window})

	ctx, stop := context.WithTimeout(t.Context(), window+3*time.Second)
	defer stop()
	var workers sync.WaitGroup
	for range 500 {
		workers.Go(func() {
			for ctx.Err() == nil {
				conn, err := db.Conn(ctx)
				if err != nil {
					return
				}
				if _, err := g.Next(t.Context()); err != nil {
					t.Error(err)
					stop()
				}
				time.Sleep(500 * time.Millisecond)
				_ = conn.Close()
			}
		})
	}
	workers.Wait()
}

// After an outage the callers hold every connection, and would wait for an hour.
func TestCallersDoNotWaitForARenewalThatNeedsTheirConnection(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		db.SetMaxOpenConns(1)
		g := generator(t, keys.SnowflakeConfig{Registry: registry(t, db, sqlregistry.Config{}), Window: time.Second, MaxWait: time.Hour})
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()

		conn, err := db.Conn(ctx)
		must(t, err)
		eventually(t, "the reservation to end", func() bool {
			_, err = g.Next(ctx)
			return err != nil
		})
		if !errors.Is(err, keys.ErrUnavailable) || ctx.Err() != nil || !strings.Contains(err.Error(), "every connection") {
			t.Errorf("got %v, want an early error that names the pool", err)
		}
		must(t, conn.Close())
		eventually(t, "a key", func() bool {
			_, err = g.Next(ctx)
			return err == nil
		})
	})
}

func TestALongSQLiteTransactionIsToldOfItsLock(t *testing.T) {
	t.Parallel()
	db := migrated(t, testdb.SQLite.DSN(t))
	g := generator(t, keys.SnowflakeConfig{Registry: registry(t, db, sqlregistry.Config{}), Window: time.Second, MaxWait: 50 * time.Millisecond})
	tx, err := db.BeginTx(t.Context(), nil)
	must(t, err)
	defer func() { _ = tx.Rollback() }()
	_, err = tx.ExecContext(t.Context(), "CREATE TABLE orders (id BIGINT)")
	must(t, err)
	eventually(t, "a failed renewal", func() bool { return g.Stats().RegistryErrors > 0 })
	_, err = g.Next(t.Context())
	if err == nil || !strings.Contains(err.Error(), "write lock") || !strings.Contains(err.Error(), "Window") {
		t.Errorf("got %v, want the lock and the way round", err)
	}
}

// Under completion_type=CHAIN, the application's COMMIT opens a new transaction
// on the connection, and its next ROLLBACK undoes whatever ran there meanwhile.
func TestNothingIsHandedOutInsideAChainedTransaction(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB}, func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		migrated(t, address)
		db := testdb.Connect(t, address+"&completion_type=%27CHAIN%27")
		db.SetMaxOpenConns(1)
		tickets, r := open(t, db, sequence.Config{Name: "t"}), registry(t, db, sqlregistry.Config{})
		requests, err := sequence.NewIdempotent(t.Context(), db, keys.UUIDv7(), sequence.IdempotentConfig{Name: "r"})
		must(t, err)
		numbers, nodes, requestKeys := ledger[int64]{}, ledger[int]{}, map[string]bool{}
		for range 2 {
			testdb.Exec(t, db, "COMMIT")
			numbers.draw(t, tickets, 2)
			testdb.Exec(t, db, "ROLLBACK")
			l, err := r.Acquire(t.Context(), keys.Claim{Now: time.Now(), Until: time.Now(), Window: time.Hour})
			must(t, err)
			nodes.add(t, l.Node)
			testdb.Exec(t, db, "ROLLBACK")
			key, err := requests.Key(t.Context(), "request")
			must(t, err)
			requestKeys[key.String()] = true
			testdb.Exec(t, db, "ROLLBACK")
		}
		if len(requestKeys) != 1 {
			t.Errorf("one request got the keys %v", requestKeys)
		}
	})
}

func TestMissingTablesAreErrNotMigrated(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		ctx, db := t.Context(), e.Open(t)
		_, registryErr := sqlregistry.New(ctx, db, sqlregistry.Config{})
		_, sequenceErr := sequence.New(ctx, db, sequence.Config{Name: "t"})
		_, gaplessErr := sequence.NewGapless(ctx, db)
		_, requestsErr := sequence.NewIdempotent(ctx, db, keys.UUIDv7(), sequence.IdempotentConfig{Name: "r"})
		for i, err := range []error{registryErr, sequenceErr, gaplessErr, requestsErr} {
			if !errors.Is(err, keys.ErrNotMigrated) {
				t.Errorf("constructor %d returned %v", i, err)
			}
		}
	})
}

// The plugin creates its tables after it has read its clock for the first lease.
func TestASlowStartIsNoClockSkew(t *testing.T) {
	t.Parallel()
	db := testdb.GORM(t, testdb.Postgres.DSN(t))
	pool, err := db.DB()
	must(t, err)
	pool.SetMaxOpenConns(1)
	taken, err := pool.Conn(t.Context())
	must(t, err)
	time.AfterFunc(1500*time.Millisecond, func() { _ = taken.Close() })

	plugin := gormplugin.New(gormplugin.Config{Lease: true})
	must(t, db.Use(plugin))
	defer plugin.Close()
	must(t, plugin.Snowflake().Health())
	if skew := plugin.Snowflake().Stats().Skew; skew.Abs() > time.Second {
		t.Errorf("the skew is %v, on the server's own clock", skew)
	}
}
