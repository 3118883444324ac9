package testdb

import (
	"database/sql"
	"testing"
	"time"
)

// A Pair is a primary and a replica that follows it asynchronously, behind one
// address that a failover moves.
type Pair struct {
	Primary, Replica *Server
	// Front leads to the primary, and after Failover to the replica.
	Front *Forwarder

	sql replication
}

// replication holds an engine's statements for steering a replica.
type replication struct {
	position string   // on the primary: how far its log has got
	reached  string   // on the replica: has it applied the log up to this position?
	cut      []string // stop receiving the log
	isCut    string
	promote  []string
}

var replications = map[string]replication{
	"postgres": {
		position: "SELECT pg_current_wal_flush_lsn()::text",
		reached:  "SELECT pg_last_wal_replay_lsn() >= $1::text::pg_lsn",
		cut:      []string{"ALTER SYSTEM SET primary_conninfo = ''", "SELECT pg_reload_conf()"},
		isCut:    "SELECT current_setting('primary_conninfo') = '' AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'walreceiver')",
		promote:  []string{"SELECT pg_promote(true, 120)"},
	},
	"mysql": {
		position: "SELECT @@global.gtid_executed",
		reached:  "SELECT GTID_SUBSET(?, @@global.gtid_executed)",
		cut:      []string{"STOP REPLICA IO_THREAD"},
		isCut:    "SELECT service_state = 'OFF' FROM performance_schema.replication_connection_status",
		promote:  []string{"STOP REPLICA", "RESET REPLICA ALL", "SET PERSIST read_only = OFF"},
	},
	"mariadb": {
		position: "SELECT @@global.gtid_binlog_pos",
		reached:  "SELECT MASTER_GTID_WAIT(?, 0) = 0",
		cut:      []string{"STOP REPLICA IO_THREAD"},
		isCut:    "SELECT variable_value = 'OFF' FROM information_schema.global_status WHERE variable_name = 'slave_running'",
		promote:  []string{"STOP REPLICA", "RESET REPLICA ALL"},
	},
}

// PrivatePair starts a pair of "postgres", "mysql" or "mariadb" servers, until the test ends.
func PrivatePair(tb testing.TB, name string) *Pair {
	tb.Helper()
	members := Cluster(tb, name+"-pair")
	return &Pair{Primary: members[0], Replica: members[1], Front: Forward(tb, members[0].Host()), sql: replications[name]}
}

// Engine returns the pair as an Engine whose connections go through Front.
func (p *Pair) Engine() Engine {
	e := p.Primary.Engine()
	e.url = WithHost(e.url, p.Front.Host)
	return e
}

// CatchUp returns when the replica has all that the primary has committed.
func (p *Pair) CatchUp(tb testing.TB) {
	tb.Helper()
	primary, replica := Connect(tb, p.Primary.Address), Connect(tb, p.Replica.Address)
	defer primary.Close()
	defer replica.Close()
	var position string
	if err := primary.QueryRowContext(tb.Context(), p.sql.position).Scan(&position); err != nil {
		tb.Fatal(err)
	}
	awaitTrue(tb, replica, p.sql.reached, position)
}

// Cut lets the replica catch up, and then ends replication. The replica has
// every commit from before the call, and none from after it.
func (p *Pair) Cut(tb testing.TB) {
	tb.Helper()
	p.CatchUp(tb)
	replica := Connect(tb, p.Replica.Address)
	defer replica.Close()
	Exec(tb, replica, p.sql.cut...)
	awaitTrue(tb, replica, p.sql.isCut)
}

// Promote makes the replica accept writes. It leaves the primary and Front alone.
func (p *Pair) Promote(tb testing.TB) {
	tb.Helper()
	replica := Connect(tb, p.Replica.Address)
	defer replica.Close()
	Exec(tb, replica, p.sql.promote...)
}

// Failover kills the primary, promotes the replica and points Front at it.
func (p *Pair) Failover(tb testing.TB) {
	tb.Helper()
	p.Primary.Kill(tb)
	p.Promote(tb)
	p.Front.Switch(p.Replica.Host())
}

// Exec runs statements in turn, and fails the test at the first error.
func Exec(tb testing.TB, db *sql.DB, statements ...string) {
	tb.Helper()
	for _, statement := range statements {
		if _, err := db.ExecContext(tb.Context(), statement); err != nil {
			tb.Fatalf("%s: %v", statement, err)
		}
	}
}

func awaitTrue(tb testing.TB, db *sql.DB, query string, args ...any) {
	tb.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		var done bool
		if err := db.QueryRowContext(tb.Context(), query, args...).Scan(&done); err != nil {
			tb.Fatalf("%s: %v", query, err)
		}
		if done {
			return
		}
	}
	tb.Fatalf("still false after two minutes: %s", query)
}
