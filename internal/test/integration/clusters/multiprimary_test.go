package clusters_test

import (
	"database/sql"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/dsn"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/registrytest"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

func TestGalera(t *testing.T) {
	sideBySide(t)
	members := testdb.Cluster(t, "mariadb-galera")
	t.Run("stranded transactions", func(t *testing.T) { outliveStrandedTransactions(t, members) })
	testMultiPrimary(t, members, "wsrep_sync_wait=3")
}

func TestGroupReplication(t *testing.T) {
	needsLong(t)
	members := testdb.Cluster(t, "mysql-group")
	t.Run("down", func(t *testing.T) { keepTheTablesUnderAnUnseenRequest(t, members) })
	t.Run("layout", func(t *testing.T) { keepTheLayoutUnderAnUnseenLease(t, members) })
	testMultiPrimary(t, members, "group_replication_consistency=%27BEFORE%27")
}

func testMultiPrimary(t *testing.T, members []*testdb.Server, freshReads string) {
	t.Run("identity", func(t *testing.T) { membersAreOneIncarnation(t, members) })
	t.Run("migrations", func(t *testing.T) { migrateThroughAll(t, members) })
	t.Run("registry", func(t *testing.T) { conformThroughAll(t, members) })
	t.Run("lag", func(t *testing.T) { workThroughLaggingMember(t, members, freshReads) })
	t.Run("faults", func(t *testing.T) { workThroughFaults(t, members) })
	t.Run("migrations after a death", func(t *testing.T) { migrateThroughAll(t, members[1:]) })
}

// Otherwise a client that moves to another member would take that for a failover.
func membersAreOneIncarnation(t *testing.T, members []*testdb.Server) {
	address := withoutSuper(t, members[0].Address)
	ids := map[string]bool{}
	for _, m := range members {
		var db *sql.DB
		eventually(t, "the account reaches "+m.Host(), func() error {
			source, err := dsn.Parse(testdb.WithHost(address, m.Host()))
			must(t, err)
			db, err = source.Open(t.Context())
			return err
		})
		defer db.Close()
		e, err := engine.Detect(t.Context(), db)
		must(t, err)
		incarnation, err := e.Incarnation(t.Context(), db)
		must(t, err)
		ids[incarnation.ID] = true
	}
	if len(ids) != 1 {
		t.Errorf("the members are the incarnations %v", ids)
	}
}

// No lock spans the members, so these runs of Up really overlap.
func migrateThroughAll(t *testing.T, members []*testdb.Server) {
	rounds := 1
	if *long {
		rounds = 10
	}
	for range rounds {
		d := newDatabase(t, members)
		var starts []func() error
		for _, db := range slices.Concat(d.pools, d.pools) {
			starts = append(starts, func() error {
				if err := migrations.Up(t.Context(), db); err != nil {
					return err
				}
				_, err := sqlregistry.New(t.Context(), db, sqlregistry.Config{})
				return err
			})
		}
		must(t, atOnce(starts...))
		d.awaitMigrated(t)
		must(t, migrations.Down(t.Context(), d.pools[1]))
		if applied, _, err := migrations.Status(t.Context(), d.pools[1]); err != nil || applied != 0 {
			t.Fatalf("after Down, got migration %d and %v", applied, err)
		}
		for _, pool := range d.pools {
			pool.Close()
		}
	}
}

// Each handle that the suite opens is on the next member.
func conformThroughAll(t *testing.T, members []*testdb.Server) {
	needsLong(t)
	d := newDatabase(t, members)
	d.migrate(t)
	var turn atomic.Int64
	registrytest.Run(t, func(t *testing.T) registrytest.Opener {
		return func(nodes keys.NodeRange) keys.Registry {
			pool := d.pools[turn.Add(1)%int64(len(d.pools))]
			r, err := sqlregistry.New(t.Context(), pool, sqlregistry.Config{Namespace: t.Name(), Nodes: nodes})
			must(t, err)
			return r
		}
	})
}

// workThroughFaults leaves the first member dead.
func workThroughFaults(t *testing.T, members []*testdb.Server) {
	d := newDatabase(t, members)
	d.migrate(t)
	const balanced = "a load balancer"
	tr, requests := newTraffic(t), new(requestLog)
	for i, m := range members {
		tr.addSQLJobs(m.Host(), d.pools[i], requests)
	}
	tr.addSQLJobs(balanced, d.open(t, members...), requests)
	// Deferred, because the clients and their locks are gone before any cleanup runs.
	defer logSessionsOnFailure(t, members)
	tr.flows("with all members")

	members[2].Freeze(t)
	tr.flows("with a frozen member", members[2].Host(), balanced)
	members[2].Thaw(t)
	tr.flows("after the thaw")

	members[0].Kill(t)
	tr.flows("with a dead member", members[0].Host())
	tr.stop()
	for _, pool := range d.pools[1:] {
		must(t, invoicesHaveNoGap(t.Context(), pool))
	}
}
