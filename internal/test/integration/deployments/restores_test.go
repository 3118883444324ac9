package deployments_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/sqltypes"
)

// dataFolder returns where a private server keeps its data.
func dataFolder(t *testing.T, s *testdb.Server) (folder string) {
	t.Helper()
	query := "SELECT @@datadir"
	if s.Engine().Name == "postgres" {
		query = "SHOW data_directory"
	}
	must(t, testdb.Connect(t, s.Address).QueryRowContext(t.Context(), query).Scan(&folder))
	return filepath.Clean(folder)
}

// restoredCopy starts a second server from a snapshot of the first one's disk.
func restoredCopy(t *testing.T, source *testdb.Server) *testdb.Server {
	t.Helper()
	name := source.Engine().Name
	restored := testdb.Private(t, name)
	data := dataFolder(t, restored)
	source.Backup(t)
	backup := filepath.Join(dataFolder(t, source), "..", "backup")
	must(t, exec.CommandContext(t.Context(), "cp", "-Rp", backup, filepath.Dir(data)).Run())
	restored.Restore(t)
	if name == "postgres" { // shut down cleanly once, as for a change of settings
		pidFile := filepath.Join(data, "postmaster.pid")
		text, err := os.ReadFile(pidFile)
		must(t, err)
		pid, err := strconv.Atoi(strings.Fields(string(text))[0])
		must(t, err)
		must(t, syscall.Kill(pid, syscall.SIGINT))
		eventually(t, "the shutdown", func() bool { _, err := os.Stat(pidFile); return err != nil })
		restored.Restart(t)
	}
	return restored
}

// A restore goes to a new machine, which is checked while the old one still serves.
// The copy cannot be told from the old server, but its start is not when that stopped.
func TestARestoredCopyStartsLongBeforeItTakesOver(t *testing.T) {
	soak(t)
	for _, name := range []string{"postgres", "mysql"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old := testdb.Private(t, name)
			front := testdb.Forward(t, old.Host())
			db := migrated(t, testdb.WithHost(old.Engine().DSN(t), front.Host))
			f := newFleet(t, db)
			f.config.Window = 0 // the default
			restored := restoredCopy(t, old)
			time.Sleep(125 * time.Second) // a fence that counted from its start is now past
			f.grow(t, 3)
			old.Kill(t)
			front.Switch(restored.Host())
			forgetConnections(db)
			f.grow(t, 3)
		})
	}
}

// pg_restore and psql create all tables, then load all rows, and add the primary
// keys last. With a large database, the tables go without them for a long time.
func TestNothingIsGrantedWhileADumpHasNoPrimaryKeys(t *testing.T) {
	t.Parallel()
	db := migrated(t, testdb.Postgres.DSN(t))
	config := keys.SnowflakeConfig{Registry: registry(t, db, sqlregistry.Config{Nodes: keys.NodeRange{Count: 1}}), Layout: longTicks}
	must(t, generator(t, config).Close())
	tables := map[string]string{"namespaces": "namespace", "nodes": "namespace, node", "reaches": "namespace", "server": "id"}
	forEach := func(statement string) {
		for table, key := range tables {
			testdb.Exec(t, db, strings.NewReplacer("$1", table, "$2", key).Replace(statement))
		}
	}
	seen := ledger[sqltypes.Snowflake]{}
	var running []*keys.Snowflake
	start := func() error {
		g, err := keys.NewSnowflake(t.Context(), config)
		if err == nil {
			t.Cleanup(func() { _ = g.Close() })
			running = append(running, g)
		}
		for _, g := range running {
			seen.draw(t, g, 100)
		}
		return err
	}

	forEach("ALTER TABLE keywright_$1 RENAME TO dump_$1")
	forEach("CREATE TABLE keywright_$1 (LIKE dump_$1)")
	if start() == nil {
		t.Error("a node was granted from empty tables without primary keys")
	}
	forEach("INSERT INTO keywright_$1 SELECT * FROM dump_$1")
	must(t, start())
	forEach("ALTER TABLE keywright_$1 ADD PRIMARY KEY ($2)")
}

// A new server comes up with its clock hours behind, until NTP steps it. No
// generator is served meanwhile, but a Sequence is, and notes the change.
func TestASequenceDoesNotDateAChangeByAWrongClock(t *testing.T) {
	t.Parallel()
	address := testdb.MariaDB.DSN(t)
	db := migrated(t, address)
	r := registry(t, db, sqlregistry.Config{Nodes: keys.NodeRange{Count: 1}})
	acquire := func() keys.Lease {
		now := time.Now()
		l, err := r.Acquire(t.Context(), keys.Claim{Now: now, Until: now.Add(time.Minute), Window: time.Minute, MaxLead: time.Second})
		must(t, err)
		return l
	}
	lost := acquire()
	testdb.Exec(t, db, "DELETE FROM keywright_nodes", "UPDATE keywright_server SET incarnation = ''")

	behind := testdb.Connect(t, address)
	behind.SetMaxOpenConns(1)
	testdb.Exec(t, behind, fmt.Sprint("SET timestamp = ", time.Now().Add(-2*time.Hour).Unix()))
	open(t, behind, sequence.Config{Name: "t"})

	if l := acquire(); l.Floor.Before(lost.Ceiling) {
		t.Errorf("the node is granted from %v, and a lost lease has it up to %v", l.Floor, lost.Ceiling)
	}
}

// MySQL and MariaDB can fail over and back without a restart. The old primary then
// has the other server's record, and lacks its last commits. A process that reserved
// nothing in between finds the server that it knows.
func TestARunningSequenceSkipsAfterAFailback(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}, func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		config, seen := sequence.Config{Name: "t"}, ledger[int64]{}
		idle := open(t, db, config)
		for _, record := range []string{"incarnation = 'other/1', revision = 2", "incarnation = ''", "revision = 3"} {
			kept := seen.draw(t, idle, 1)[0]
			seen.draw(t, open(t, db, config), 10)
			testdb.Exec(t, db, fmt.Sprint("UPDATE keywright_sequences SET reserved = ", kept), "UPDATE keywright_server SET "+record)
			seen.draw(t, idle, 10)
		}
	})
}
