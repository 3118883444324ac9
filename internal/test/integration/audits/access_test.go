package audits

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/tools/testdb"
)

var servers = []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}

// newUser returns the URL of a user who has only these grants, in which USER stands for its name.
func newUser(t *testing.T, e testdb.Engine, address, grants string) string {
	user, admin := "reader_"+strings.ToLower(rand.Text()[:8]), testdb.Connect(t, address)
	create, drop := "CREATE USER %s IDENTIFIED BY 'pw'", []string{"DROP USER " + user}
	if e.Name == "postgres" {
		create, drop = "CREATE USER %s PASSWORD 'pw'", []string{"DROP OWNED BY " + user, drop[0]}
	}
	exec(t, admin, fmt.Sprintf(create, user)+";\n"+strings.ReplaceAll(grants, "USER", user))
	t.Cleanup(func() {
		for _, statement := range drop {
			if _, err := admin.Exec(statement); err != nil {
				t.Error(err)
			}
		}
	})
	u, _ := url.Parse(address)
	u.User = url.UserPassword(user, "pw")
	return u.String()
}

func TestSelectIsEnoughAndWhatIsHiddenIsNotChecked(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		admin := testdb.Connect(t, address)
		exec(t, admin, "CREATE TABLE shown (id "+counterKey(e)+");\nCREATE TABLE hidden (id CHAR(36) PRIMARY KEY);\n"+
			"INSERT INTO hidden VALUES ("+v7a+");\nINSERT INTO shown VALUES (1);")
		// ANALYZE puts the counter's old position in the cache of MySQL's catalog.
		grants := "GRANT SELECT ON shown TO USER;\nGRANT INSERT ON hidden TO USER;\nANALYZE TABLE shown;\nINSERT INTO shown VALUES (2000000000);\nDELETE FROM shown;"
		if e.Name == "postgres" {
			grants = "GRANT SELECT ON shown, shown_id_seq TO USER;\nSELECT setval('shown_id_seq', 2000000000);"
		}
		report := run(t, testdb.Connect(t, newUser(t, e, address, grants)), audit.Config{})
		wantFindings(t, report, "error key-exhaustion shown.id")
		wantNotChecked(t, report, "hidden", "SELECT")
	})
}

func TestNoRemedyDropsACheckThatMariaDBHides(t *testing.T) {
	t.Parallel()
	address := testdb.MariaDB.DSN(t)
	exec(t, testdb.Connect(t, address), "CREATE TABLE users (id INT PRIMARY KEY);\nCREATE TABLE seats (id INT PRIMARY KEY, user_id SMALLINT CHECK (user_id > 0));")
	reader := newUser(t, testdb.MariaDB, address, "GRANT SELECT ON users TO USER;\nGRANT SELECT ON seats TO USER")
	if f := run(t, testdb.Connect(t, reader), audit.Config{}).Findings[0]; f.Remedy != "" && !strings.Contains(shell(t, address, f.Remedy), "CHECK") {
		t.Errorf("the remedy is %s", f.Remedy)
	}
}

func TestWhatPostgresHidesFromAReaderIsNotChecked(t *testing.T) {
	t.Parallel()
	address := testdb.Postgres.DSN(t)
	exec(t, testdb.Connect(t, address), "CREATE TABLE orders (id serial PRIMARY KEY);\nINSERT INTO orders VALUES (2000000000);\n"+
		"CREATE TABLE tenants (id text PRIMARY KEY);\nALTER TABLE tenants ENABLE ROW LEVEL SECURITY;")
	reader := newUser(t, testdb.Postgres, address, "GRANT SELECT ON ALL TABLES IN SCHEMA public TO USER")
	report := run(t, testdb.Connect(t, reader), audit.Config{})
	wantNotChecked(t, report, "orders", "GRANT SELECT ON SEQUENCE")
	wantNotChecked(t, report, "tenants", "row security")
	wantFindings(t, report, "error key-exhaustion orders.id") // from the greatest key
}

func TestAReaderAuditsAReplica(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.Postgres}, func(t *testing.T, e testdb.Engine) {
		if !*long {
			t.Skip("it starts two servers; run it with -long")
		}
		pair := testdb.PrivatePair(t, e.Name)
		address := pair.Engine().DSN(t)
		exec(t, testdb.Connect(t, address), "CREATE TABLE orders (id "+counterKey(e)+");\nINSERT INTO orders VALUES (2000000000);\n"+
			"CREATE TABLE users (id CHAR(36) PRIMARY KEY);\nINSERT INTO users VALUES ("+v7a+");")
		grants := "GRANT SELECT ON * TO USER"
		if e.Name == "postgres" {
			grants = "GRANT pg_read_all_data TO USER;\nSELECT setval('orders_id_seq', 2000000000)"
		}
		reader := newUser(t, e, address, grants)
		pair.CatchUp(t)
		report := run(t, testdb.Connect(t, testdb.WithHost(reader, pair.Replica.Host())), audit.Config{})
		wantFindings(t, report, "error key-exhaustion orders.id", "warning text-uuid users.id")
		if len(report.NotChecked) > 0 {
			t.Errorf("not checked: %v", report.NotChecked)
		}
	})
}

func TestALockedTableAndOneDroppedMeanwhileAreNotChecked(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		lock, drop := "LOCK TABLES busy WRITE", "DROP TABLE busy"
		waiting := "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE '%lock' AND info LIKE '%busy%LIMIT%'"
		if e.Name == "postgres" {
			lock, drop = "BEGIN;\nLOCK TABLE busy", "DROP TABLE busy;\nCOMMIT"
			waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%busy%LIMIT%'"
		}
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		exec(t, db, "CREATE TABLE busy (id CHAR(36) PRIMARY KEY);\nCREATE TABLE other (line text);")
		holder, err := testdb.Connect(t, address).Conn(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer holder.Close()
		if err := runOn(t.Context(), holder, lock); err != nil {
			t.Fatal(err)
		}
		report := run(t, db, audit.Config{Timeout: 2 * time.Second})
		wantNotChecked(t, report, "busy", "locked")
		wantFindings(t, report, "warning no-primary-key other")

		// The table goes once the audit has read the catalog, and waits for the lock.
		go func() {
			for n := 0; n == 0 && db.QueryRowContext(t.Context(), waiting).Scan(&n) == nil; {
				time.Sleep(20 * time.Millisecond)
			}
			_ = runOn(t.Context(), holder, drop)
		}()
		wantNotChecked(t, run(t, db, audit.Config{Timeout: time.Minute}), "busy", "dropped")
	})
}

func TestOnlyAFewThousandRowsOfATableAreRead(t *testing.T) {
	t.Parallel()
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		db := e.Open(t)
		db.SetMaxOpenConns(1)
		exec(t, db, "CREATE TABLE events (id VARCHAR(36) PRIMARY KEY, n "+strings.Replace(counterKey(e), "PRIMARY KEY", "UNIQUE", 1)+");\n"+
			"INSERT INTO events (id) SELECT MD5(CONCAT(i, '')) FROM "+series(20_000))
		before := rowsRead(t, e, db)
		run(t, db, audit.Config{})
		if read := rowsRead(t, e, db) - before; read < 1000 || read > 5000 {
			t.Errorf("the server read %d rows", read)
		}
	})
}

// rowsRead returns the server's own count of the rows that scans have read.
func rowsRead(t *testing.T, e testdb.Engine, db *sql.DB) (n int) {
	if e.Name != "postgres" {
		// The other counts include the catalog and the server's temporary tables.
		for _, name := range []string{"Handler_read_next", "Handler_read_prev"} {
			var count int
			if err := db.QueryRowContext(t.Context(), "SHOW SESSION STATUS LIKE '"+name+"'").Scan(&name, &count); err != nil {
				t.Fatal(err)
			}
			n += count
		}
		return n
	}
	if text(t, db, "SELECT to_regproc('pg_stat_force_next_flush') IS NULL") == "true" {
		t.Skip("before PostgreSQL 15, the counts arrive late")
	}
	exec(t, db, "SELECT pg_stat_force_next_flush()")
	n, _ = strconv.Atoi(text(t, db, "SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes) FROM pg_stat_user_tables"))
	return n
}
