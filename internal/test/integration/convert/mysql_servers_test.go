package convert_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// owner returns the database as a new account sees it, with rights on it alone.
func (d *database) owner(tb testing.TB) *database {
	tb.Helper()
	name := "owner_" + strings.ToLower(rand.Text()[:10])
	d.exec(tb, "CREATE USER "+name+" IDENTIFIED BY 'throwaway'", "GRANT ALL ON "+d.value(tb, "SELECT DATABASE()")+".* TO "+name)
	tb.Cleanup(func() { _, _ = d.ExecContext(context.Background(), "DROP USER "+name) })
	address, err := url.Parse(d.address)
	must(tb, err)
	address.User = url.UserPassword(name, "throwaway")
	return connect(tb, address.String())
}

// grantMissing checks that the plan names some privileges, and runs the GRANTs that it names.
func (d *database) grantMissing(tb testing.TB, owner *database, request convert.Request, privileges ...string) {
	tb.Helper()
	owner.refuses(tb, request, privileges...)
	plan, err := convert.Preview(tb.Context(), owner.DB, request, convert.Options{})
	must(tb, err)
	if len(plan.Grants) != len(privileges) || len(plan.Obstacles) > 0 {
		tb.Fatalf("the plan wants %q, with the obstacles %q", plan.Grants, plan.Obstacles)
	}
	d.exec(tb, plan.Grants...)
	owner.reconnect() // only a new connection gets global privileges
}

// reconnect closes the idle connections.
func (d *database) reconnect() {
	d.SetMaxIdleConns(0)
	d.SetMaxIdleConns(writers + 1)
}

// definerGrants are the privileges for making a trigger again that root has defined.
var definerGrants = map[string][]string{"mysql": {"GRANT SET_", "SYSTEM_USER"}, "mariadb": {"SET USER"}}

func TestMySQLAsTheOwner(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		admin := newDatabase(t, server)
		d, request := admin.owner(t), convert.Request{Table: "t", To: convert.BigInt}
		d.exec(t, "CREATE TABLE t (id int PRIMARY KEY, v int)", "CREATE TRIGGER own BEFORE INSERT ON t FOR EACH ROW SET NEW.v = 1",
			"CREATE TABLE c (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id))", "INSERT INTO t VALUES (1, 0)")
		admin.grantMissing(t, d, request, "GRANT PROCESS")
		d.runToEnd(t, request, convert.Options{})

		// A trigger keeps its definer, which takes a privilege of its own.
		admin.exec(t, "CREATE TABLE u (id int PRIMARY KEY, v int)", "CREATE TRIGGER theirs BEFORE INSERT ON u FOR EACH ROW SET NEW.v = 1")
		request.Table = "u"
		admin.grantMissing(t, d, request, definerGrants[server.Name]...)
		d.runToEnd(t, request, convert.Options{})
		d.want(t, "SELECT LEFT(definer, 5) FROM information_schema.triggers WHERE trigger_schema = DATABASE() AND trigger_name = 'theirs'", "root@")
		d.want(t, "SELECT GROUP_CONCAT(DISTINCT data_type) FROM information_schema.columns WHERE table_schema = DATABASE() AND column_name = 'id'", "bigint")
	})
}

func TestMySQLSaysWhenItCannotSeeViews(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		admin := newDatabase(t, server, "CREATE TABLE t (id char(36) PRIMARY KEY)", "CREATE VIEW v AS SELECT id FROM t")
		d, request := admin.owner(t), convert.Request{Table: "t", To: convert.Binary}
		admin.grantMissing(t, d, request, "GRANT PROCESS")
		warns := func(want string) {
			t.Helper()
			plan, err := convert.Preview(t.Context(), d.DB, request, convert.Options{})
			must(t, err)
			if plan.Refused() || !strings.Contains(strings.Join(plan.Warnings, "\n"), want) {
				t.Errorf("the plan warns of %q and wants %q; want the warning %q", plan.Warnings, plan.Grants, want)
			}
		}
		warns(".v is kept as it is")
		admin.exec(t, "REVOKE SHOW VIEW ON "+admin.value(t, "SELECT DATABASE()")+".* FROM "+d.value(t, "SELECT SUBSTRING_INDEX(USER(), '@', 1)"))
		d.reconnect()
		warns("GRANT SHOW VIEW")
	})
}

// The command is killed while its RENAME waits for a lock, which it may still get.
func TestMySQLResumesAfterAQueuedRename(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		d := newDatabase(t, server, "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
		request := convert.Request{Table: "t", To: convert.BigInt}
		d.runToEnd(t, request, convert.Options{NoSwap: true})
		tx, err := d.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
		must(t, err)
		_, err = tx.ExecContext(t.Context(), "INSERT INTO t VALUES (2)")
		must(t, err)
		cmd := command(t, d.address, "t", "--to", "bigint", "--execute", "--lock-wait", "1s")
		must(t, cmd.Start())
		eventually(t, "the RENAME waits", func() bool {
			return d.value(t, "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'RENAME%'") == "1"
		})
		must(t, cmd.Process.Kill())
		must(t, tx.Commit())
		_ = cmd.Wait()
		d.exec(t, "INSERT INTO t VALUES (3)")
		d.runToEnd(t, request, convert.Options{})
		d.exec(t, "INSERT INTO t VALUES (4000000000)")
		d.want(t, "SELECT GROUP_CONCAT(id ORDER BY id) FROM t", "1,2,3,4000000000")
		d.want(t, "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE()", "1")
	})
}

// convertThroughRestarts converts, and calls restart in the steps whose titles have the phrases.
func (t *trial) convertThroughRestarts(as *database, restart func(), phrases ...string) {
	t.convert(func(confirm bool) convert.Outcome {
		crashed := false
		result, err := convert.Execute(t.tb.Context(), as.DB, t.request(), convert.Options{Swap: confirm, Observe: func(e convert.Event) {
			if len(phrases) > 0 && !crashed && e.Kind != convert.Started && e.Kind != convert.Waiting && strings.Contains(e.Title, phrases[0]) {
				t.hold() // a write's outcome would be unknown
				restart()
				t.release()
				phrases, crashed = phrases[1:], true
			}
		}})
		if crashed {
			return ""
		}
		must(t.tb, err)
		return result.Outcome
	})
	if len(phrases) > 0 {
		t.tb.Errorf("no step had %q", phrases[0])
	}
}

// waitsForReplica checks that a replica which is told to stay behind holds a run up.
func (t *trial) waitsForReplica(as, replica *database) {
	delay := map[string]string{"mysql": "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = ", "mariadb": "CHANGE MASTER TO MASTER_DELAY = "}[t.server.Name]
	replica.exec(t.tb, "STOP REPLICA", delay+"3600", "START REPLICA")
	defer replica.exec(t.tb, "STOP REPLICA", delay+"0", "START REPLICA")
	time.Sleep(2 * time.Second) // the lag is in whole seconds
	ctx, cancel := context.WithCancel(t.tb.Context())
	defer cancel()
	_, err := convert.Execute(ctx, as.DB, t.request(), convert.Options{Replicas: []*sql.DB{replica.DB}, MaxLag: time.Second, Observe: func(e convert.Event) {
		if strings.Contains(e.Reason, "replica") {
			cancel()
		}
	}})
	if ctx.Err() == nil {
		t.tb.Fatalf("the run ended with %v, and never waited for the replica", err)
	}
}

// An account without SUPER converts under load on a primary that crashes twice.
// Under MIXED the replica runs the application's statements, and so their triggers.
func TestMySQLWithAReplicaAndRestarts(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		for _, format := range []string{"ROW", "MIXED"} {
			if usual := map[string]string{"mysql": "ROW", "mariadb": "MIXED"}[server.Name]; format == usual || *exhaustive {
				t.Run(format, func(t *testing.T) { convertWithAReplica(t, server, format) })
			}
		}
	})
}

func convertWithAReplica(t *testing.T, server testdb.Engine, format string) {
	pair := testdb.PrivatePair(t, server.Name)
	admin := newDatabase(t, pair.Primary.Engine())
	owner, trial := admin.owner(t), newTrialIn(t, admin, server, shop(300), convert.BigInt)
	pair.CatchUp(t)
	replica := connect(t, testdb.WithHost(admin.address, pair.Replica.Host()))
	replica.refuses(t, trial.request(), "applies another's changes")

	admin.exec(t, "SET GLOBAL binlog_format = STATEMENT")
	owner.refuses(t, trial.request(), "GRANT SUPER", "binlog_format is STATEMENT")
	configure := func() {
		admin.reconnect()
		admin.exec(t, "SET GLOBAL log_bin_trust_function_creators = 1, GLOBAL binlog_format = "+format)
		admin.reconnect()
		owner.reconnect()
	}
	configure()
	admin.grantMissing(t, owner, trial.request(), append(definerGrants[server.Name], "GRANT PROCESS")...)

	trial.startWriters()
	trial.waitsForReplica(owner, replica)
	trial.convertThroughRestarts(owner, func() {
		pair.Primary.Restart(t)
		configure()
	}, ".child", "Swap the tables")
	twin := trial.verify(true)
	replica.exec(t, "STOP REPLICA", "START REPLICA") // it would wait a while before it connects again
	pair.CatchUp(t)
	trial.compare(replica, twin)
}
