package deployments_test

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/sqltypes"
)

// fromNode0 returns a registry that hands out its nodes from 0 up, also after a
// loss. So new leases are sure to be on the nodes of lost ones.
func fromNode0(t *testing.T, db *sql.DB) *sqlregistry.Registry {
	testdb.Exec(t, db, "INSERT INTO keywright_nodes VALUES ('default', 0, '', '', 1, 1, 1)")
	return registry(t, db, sqlregistry.Config{})
}

// A fleet starts generators, and checks that no two make one key.
type fleet struct {
	config     keys.SnowflakeConfig
	generators []*keys.Snowflake
	seen       ledger[sqltypes.Snowflake]
}

// newFleet has a window that outlasts any test, so lost leases stay in use.
func newFleet(t *testing.T, db *sql.DB) *fleet {
	config := keys.SnowflakeConfig{Registry: fromNode0(t, db), Layout: longTicks, Window: time.Hour, MaxWait: time.Minute}
	return &fleet{config: config, seen: ledger[sqltypes.Snowflake]{}}
}

// grow starts n generators, and then draws from all that were ever started.
func (f *fleet) grow(t *testing.T, n int) {
	t.Helper()
	for range n {
		f.generators = append(f.generators, generator(t, f.config))
	}
	for range 2 {
		for _, g := range f.generators {
			f.seen.draw(t, g, 100)
		}
	}
}

func forgetConnections(db *sql.DB) {
	db.SetMaxIdleConns(0) // they are dead, and an application would have found out
	db.SetMaxIdleConns(2)
}

// Each restore also loses the record of the one before.
func TestOneBackupIsRestoredFourTimes(t *testing.T) {
	soak(t)
	server := testdb.Private(t, "postgres")
	db := migrated(t, server.Engine().DSN(t))
	f := newFleet(t, db)
	server.Backup(t)
	f.grow(t, 40)
	for range 4 {
		server.Restore(t)
		forgetConnections(db)
		f.grow(t, 40)
	}
}

// By default the replica tries to connect again only after a minute. So it lacks
// all that the restarted primary did, and the record of that restart too.
func TestMySQLCrashesTwiceAndFailsOver(t *testing.T) {
	soak(t)
	pair := testdb.PrivatePair(t, "mysql")
	db := migrated(t, pair.Engine().DSN(t))
	f := newFleet(t, db)
	f.grow(t, 5)
	var name string
	must(t, db.QueryRowContext(t.Context(), "SELECT DATABASE()").Scan(&name))
	pair.CatchUp(t)
	pair.Primary.Restart(t)
	forgetConnections(db)
	f.grow(t, 5)
	var restarts int
	query := "SELECT COUNT(*) FROM " + name + ".keywright_server WHERE changed_us > 0"
	must(t, testdb.Connect(t, pair.Replica.Address).QueryRowContext(t.Context(), query).Scan(&restarts))
	if restarts != 0 {
		t.Fatal("the replica knows of the restart, so nothing would be lost")
	}
	pair.Failover(t)
	forgetConnections(db)
	f.grow(t, 5)
}

// The table of nodes is loaded as mysqldump and pg_dump --clean do it. On
// PostgreSQL it is then truncated too.
func TestADumpIsLoadedWithoutARestart(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}, func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		// A renewal may write a row between two statements of a load.
		fill := engine.Named(e.Name).InsertIfNew("keywright_nodes SELECT * FROM dump", "namespace, node")
		f := newFleet(t, db)
		f.grow(t, 1)
		// This is the manual's way to declare a change. Its fence takes a second. MySQL dates a
		// table to the second, and no real dump is loaded in the one that it was made in.
		testdb.Exec(t, db, "UPDATE keywright_server SET incarnation = ''")
		f.grow(t, 1)
		like, loads := "LIKE %s", [][]string{}
		if e == testdb.Postgres {
			like, loads = "(LIKE %s INCLUDING ALL)", [][]string{{"TRUNCATE keywright_nodes", fill}}
		}
		testdb.Exec(t, db, "CREATE TABLE dump "+fmt.Sprintf(like, "keywright_nodes"), "INSERT INTO dump SELECT * FROM keywright_nodes")
		for _, load := range append(loads, []string{"DROP TABLE keywright_nodes", "CREATE TABLE keywright_nodes " + fmt.Sprintf(like, "dump"), fill}) {
			f.grow(t, 4)
			testdb.Exec(t, db, load...)
			f.grow(t, 4)
		}
	})
}

// startsWithFewNodes is for a server that has just restarted. A generator that
// waited out the fence would take an hour.
func startsWithFewNodes(t *testing.T, db *sql.DB) {
	js53, err := keys.ParseLayout("js53")
	must(t, err)
	for name, c := range map[string]struct {
		layout keys.Layout
		nodes  int
	}{"js53": {layout: js53}, "sixteen": {nodes: 16}, "one": {nodes: 1}} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		began := time.Now()
		r := registry(t, db, sqlregistry.Config{Namespace: name, Nodes: keys.NodeRange{Count: c.nodes}})
		g, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: r, Layout: c.layout, Window: time.Hour})
		must(t, err)
		_, err = g.Next(ctx)
		must(t, err)
		t.Logf("%s: the first key came after %v", name, time.Since(began).Round(time.Millisecond))
		if lead := g.Stats().Lead; lead < 58*time.Minute || lead > time.Hour+3*time.Second {
			t.Errorf("%s: the lead is %v, want the reach", name, lead)
		}
		must(t, g.Close())
		cancel()
	}
}
