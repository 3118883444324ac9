package deployments_test

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	_ "github.com/lib/pq"
	_ "github.com/uptrace/bun/driver/pgdriver"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/sqltypes"
)

// A handout is one way of getting something that a table must remember.
type handout struct {
	name string
	take func() error
	// stored counts what the table remembers.
	stored string
}

func handouts(t *testing.T, db *sql.DB) []handout {
	t.Helper()
	tickets, r := open(t, db, sequence.Config{Name: "t"}), registry(t, db, sqlregistry.Config{})
	requests, err := sequence.NewIdempotent(t.Context(), db, keys.UUIDv7(), sequence.IdempotentConfig{Name: "r"})
	must(t, err)
	return []handout{
		{"a number", func() error {
			_, err := tickets.Next(t.Context())
			return err
		}, "SELECT reserved FROM keywright_sequences"},
		{"a lease", func() error {
			_, err := r.Acquire(t.Context(), keys.Claim{Now: time.Now(), Until: time.Now(), Window: time.Minute})
			return err
		}, "SELECT COUNT(*) FROM keywright_nodes"},
		{"a request's key", func() error {
			_, err := requests.Key(t.Context(), time.Now().String())
			return err
		}, "SELECT COUNT(*) FROM keywright_requests"},
	}
}

func number(t *testing.T, db *sql.DB, query string) (n int64) {
	t.Helper()
	must(t, db.QueryRowContext(t.Context(), query).Scan(&n))
	return n
}

func TestNothingIsHandedOutInsideATransactionOfThePool(t *testing.T) {
	t.Parallel()
	const insert = "INSERT INTO half_done VALUES (1)"
	begin := []string{"BEGIN", insert}
	procedure := []string{"CREATE PROCEDURE fails() BEGIN START TRANSACTION; " + insert + "; " + insert + "; COMMIT; END", "CALL fails()"}
	for name, c := range map[string]struct {
		engine testdb.Engine
		driver string   // empty for the usual one
		leave  []string // these leave a transaction open
		rows   int64    // what it holds
	}{
		"mysql, a failed procedure":   {testdb.MySQL, "", procedure, 1},
		"mariadb, a failed procedure": {testdb.MariaDB, "", procedure, 1},
		"mysql, an empty transaction": {testdb.MySQL, "", []string{"BEGIN"}, 0},
		"mysql, autocommit off":       {testdb.MySQL, "", []string{"SET autocommit = 0"}, 0},
		"mariadb, autocommit off":     {testdb.MariaDB, "", []string{"SET autocommit = 0"}, 0},
		"pq":                          {testdb.Postgres, "postgres", begin, 1},
		"pq, a failed transaction":    {testdb.Postgres, "postgres", []string{"BEGIN", insert, insert}, 0},
		"pgdriver":                    {testdb.Postgres, "pg", begin, 1},
		"sqlite":                      {testdb.SQLite, "", []string{"BEGIN"}, 0}, // a write would lock the others out
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := c.engine.DSN(t)
			outside, db := migrated(t, address), testdb.Connect(t, address)
			if c.driver != "" {
				var err error
				db, err = sql.Open(c.driver, address)
				must(t, err)
				defer db.Close()
			}
			testdb.Exec(t, outside, "CREATE TABLE half_done (id int PRIMARY KEY)")
			db.SetMaxOpenConns(1)
			all := handouts(t, db)
			for _, statement := range c.leave {
				_, _ = db.ExecContext(t.Context(), statement) // some are meant to fail
			}

			for _, h := range all {
				if err := h.take(); err == nil || !strings.Contains(err.Error(), "would not be committed") {
					t.Errorf("%s from the only connection: %v", h.name, err)
				}
			}
			db.SetMaxOpenConns(2)
			for _, h := range all {
				must(t, h.take())
				if n := number(t, outside, h.stored); n != 1 {
					t.Errorf("%s was handed out, and %d are committed", h.name, n)
				}
			}

			// The transaction is still the application's to end.
			if n := number(t, outside, "SELECT COUNT(*) FROM half_done"); n != 0 {
				t.Error("the transaction was committed")
			}
			for range 2 {
				conn, err := db.Conn(t.Context())
				must(t, err)
				defer conn.Close()
				_, _ = conn.ExecContext(t.Context(), "COMMIT") // SQLite refuses it on the other connection
			}
			if n := number(t, outside, "SELECT COUNT(*) FROM half_done"); n != c.rows {
				t.Errorf("the transaction had %d rows left, want %d", n, c.rows)
			}
		})
	}
}

// pgx closes a connection that comes back inside a transaction.
func TestBeginOnAPoolOfPgx(t *testing.T) {
	t.Parallel()
	address := testdb.Postgres.DSN(t)
	outside, db := migrated(t, address), testdb.Connect(t, address)
	db.SetMaxOpenConns(1)
	for _, h := range handouts(t, db) {
		testdb.Exec(t, db, "BEGIN")
		must(t, h.take())
		if n := number(t, outside, h.stored); n != 1 {
			t.Errorf("%s was handed out, and %d are committed", h.name, n)
		}
	}
}

func TestAReadOnlyConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}, func(t *testing.T, e testdb.Engine) {
		db, demote := migrated(t, e.DSN(t)), "SET SESSION TRANSACTION READ ONLY"
		if e == testdb.Postgres {
			demote = "SET default_transaction_read_only = on"
		}
		db.SetMaxOpenConns(1)
		for _, h := range handouts(t, db) {
			testdb.Exec(t, db, demote)
			if err := h.take(); err != nil {
				t.Errorf("%s: %v", h.name, err)
			}
		}
	})
}

// The old primary stays up, turns read-only and keeps its connections.
func TestKeysGoOnAfterAPlannedSwitchover(t *testing.T) {
	if !*long {
		t.Skip("it starts two MySQL servers; pass -long")
	}
	t.Parallel()
	pair := testdb.PrivatePair(t, "mysql")
	address := pair.Engine().DSN(t)
	migrated(t, address)
	tickets := open(t, testdb.Connect(t, address), sequence.Config{Name: "t"})
	r := registry(t, testdb.Connect(t, address), sqlregistry.Config{})
	g := generator(t, keys.SnowflakeConfig{Registry: r, Window: 3 * time.Second, MaxWait: time.Minute})
	numbers, snowflakes := ledger[int64]{}, ledger[sqltypes.Snowflake]{}
	numbers.draw(t, tickets, 10)
	snowflakes.draw(t, g, 10)

	testdb.Exec(t, testdb.Connect(t, pair.Primary.Address), "SET GLOBAL super_read_only = ON")
	pair.CatchUp(t)
	pair.Promote(t)
	pair.Front.Switch(pair.Replica.Host())

	numbers.draw(t, tickets, 10)
	successor := testdb.Connect(t, address)
	const expiry = "SELECT MAX(expires_us) FROM keywright_nodes"
	before := number(t, successor, expiry)
	eventually(t, "a renewal on the new primary", func() bool { return number(t, successor, expiry) > before })
	snowflakes.draw(t, g, 10)
}
