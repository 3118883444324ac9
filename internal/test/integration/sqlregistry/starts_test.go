package sqlregistry_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
)

func defaultClaim() keys.Claim {
	return keys.Claim{Now: time.Now(), Until: time.Now().Add(time.Minute), Window: time.Minute, MaxLead: time.Second, MayShorten: true}
}

// The migration writes the record in its own SQL, which must name the server as the registry does.
func TestNewTablesHaveNoFence(t *testing.T) {
	t.Parallel()
	engines := testdb.All(testdb.PgBouncer, testdb.MySQL.With("mysql-in-tokyo", "time_zone=%27%2B09:00%27"))
	testdb.Each(t, engines, func(t *testing.T, e testdb.Engine) {
		l, err := registry(t, migrated(t, e), sqlregistry.Config{}).Acquire(t.Context(), defaultClaim())
		if err != nil || l.Fence != (keys.Fence{}) || !l.Floor.IsZero() {
			t.Errorf("got %+v, %v", l, err)
		}
	})
}

func TestAStartPassesOverALockedNode(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres, testdb.PgBouncer}, func(t *testing.T, e testdb.Engine) {
		ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second) // less than InnoDB waits for a lock
		defer cancel()
		db := migrated(t, e)
		testdb.Exec(t, db, "INSERT INTO keywright_nodes VALUES ('default', 0, '', '', 1, 1, 1)")
		tx, err := db.BeginTx(ctx, nil)
		must(t, err)
		for _, statement := range []string{
			"UPDATE keywright_nodes SET revision = 2 WHERE namespace = 'default' AND node = 0",
			"INSERT INTO keywright_nodes VALUES ('default', 1, '', '', 1, 1, 1)",
		} {
			_, err = tx.ExecContext(ctx, statement)
			must(t, err)
		}
		r := registry(t, db, sqlregistry.Config{Nodes: keys.NodeRange{Count: 3}})
		if l, err := r.Acquire(ctx, defaultClaim()); err != nil || l.Node != 2 {
			t.Fatalf("got %+v, %v; want the one node that is not locked", l, err)
		}

		// With no other node left, it waits for a lock.
		time.AfterFunc(400*time.Millisecond, func() { _ = tx.Rollback() })
		_, err = r.Acquire(ctx, defaultClaim())
		must(t, err)
	})
}

func TestSeparateRegistriesBeginAtDifferentNodes(t *testing.T) {
	t.Parallel()
	firsts := map[int]bool{}
	for range 6 {
		firsts[generator(t, keys.SnowflakeConfig{Registry: registry(t, migrated(t, testdb.SQLite), sqlregistry.Config{})}).Node()] = true
	}
	if len(firsts) < 3 {
		t.Errorf("six registries began at %v", firsts)
	}
}

// Nothing renews or releases these leases. Those of a whole window would run out at the 33rd.
func TestProcessesThatNeverCloseGetNodesAgainSoon(t *testing.T) {
	t.Parallel()
	js53, err := keys.ParseLayout("js53")
	must(t, err)
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		r := registry(t, migrated(t, e), sqlregistry.Config{})
		for range 34 {
			c := defaultClaim()
			c.Layout = js53
			_, err := r.Acquire(t.Context(), c)
			must(t, err)
			time.Sleep(time.Minute / 32 / 10)
		}
	})
}

// Two runs that start in one second have the same ID, so nothing may be granted in
// that second. The session's clock is set back into it.
func TestNothingIsGrantedInTheSecondThatMySQLStarted(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB}, func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e)
		db.SetMaxOpenConns(1)
		r := registry(t, db, sqlregistry.Config{})
		var started int64
		must(t, db.QueryRowContext(t.Context(), "SELECT CAST(SUBSTRING_INDEX(incarnation, '/', -1) AS SIGNED) FROM keywright_server").Scan(&started))
		acquireAt := func(ctx context.Context, up time.Duration) error {
			now := time.UnixMicro(started).Add(up)
			testdb.Exec(t, db, fmt.Sprintf("SET timestamp = %.1f", float64(now.UnixMilli())/1000))
			_, err := r.Acquire(ctx, keys.Claim{Now: now, Until: now.Add(time.Minute), Window: time.Minute})
			return err
		}
		must(t, acquireAt(t.Context(), time.Second))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := acquireAt(ctx, 500*time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want it to wait", err)
		}
	})
}
