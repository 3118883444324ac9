package clusters_test

import (
	"crypto/rand"
	"net/url"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/registrytest"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

// This failover loses no confirmed commit, as with synchronous replication.
// The registry's and the sequences' own tests cover one that does.
func TestReplicaPairs(t *testing.T) {
	needsLong(t)
	for _, name := range []string{"postgres", "mysql"} {
		t.Run(name, func(t *testing.T) {
			pair := testdb.PrivatePair(t, name)
			address := pair.Engine().DSN(t)
			db := testdb.Connect(t, address)
			must(t, migrations.Up(t.Context(), db))
			testdb.Exec(t, db, createInvoices)
			if name == "mysql" {
				address = withoutSuper(t, address)
			}
			pair.CatchUp(t)
			replica := testdb.Connect(t, testdb.WithHost(address, pair.Replica.Host()))
			must(t, migrations.Up(t.Context(), replica)) // it only reads

			const front, direct = "the failover's address", "the replica"
			tr, requests := newTraffic(t), new(requestLog)
			tr.addSQLJobs(front, db, requests)
			tr.addSQLJobs(direct, replica, requests)
			tr.flows("with both members", direct)
			pair.Replica.Freeze(t)
			tr.flows("with a frozen replica", direct)
			pair.Replica.Thaw(t)

			pair.Front.Hold() // no further commit is confirmed
			pair.CatchUp(t)
			if n := tr.handedOut(direct); n > 0 {
				t.Errorf("the replica handed out %d values before it was promoted", n)
			}
			pair.Failover(t)
			pair.Front.Drop()
			pair.Front.Resume()
			tr.flows("after the failover")
			tr.stop()
			must(t, invoicesHaveNoGap(t.Context(), db))

			promoted := pair.Engine().Open(t)
			promoted.SetMaxOpenConns(12)
			promoted.SetMaxIdleConns(12)
			must(t, migrations.Up(t.Context(), promoted))
			registrytest.Run(t, func(t *testing.T) registrytest.Opener {
				return func(nodes keys.NodeRange) keys.Registry {
					r, err := sqlregistry.New(t.Context(), promoted, sqlregistry.Config{Namespace: t.Name(), Nodes: nodes})
					must(t, err)
					return r
				}
			})
		})
	}
}

// withoutSuper returns the address for an application's account. MySQL's
// read_only lets root write to a replica.
func withoutSuper(t *testing.T, address string) string {
	u, err := url.Parse(address)
	must(t, err)
	password := rand.Text()
	testdb.Exec(t, testdb.Connect(t, address),
		"CREATE USER app IDENTIFIED BY '"+password+"'", "GRANT SELECT, INSERT, UPDATE ON * TO app")
	u.User = url.UserPassword("app", password)
	return u.String()
}
