package catalog_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/tools/testdb"
)

var servers = []testdb.Engine{testdb.MySQL, testdb.MariaDB, testdb.Postgres}

func TestUserWhoMayOnlySelect(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		owner := open(t, e)
		createAwkward(owner)
		d := owner.as(pick(owner, "GRANT SELECT ON * TO %s", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO %s", ""))
		s, full := d.read(catalog.Scope{Sizes: true}), owner.read(catalog.Scope{Sizes: true})
		equal(t, "gaps", gaps(s), pick(d, []string{"dependants", "index sizes"}, []string{"counter positions Order_ID_seq"}, nil))
		equal(t, "tables", names(s.Tables), names(full.Tables))
		for i, table := range s.Tables {
			equal(t, "references", references(table.ForeignKeys), references(full.Tables[i].ForeignKeys))
			equal(t, "indexes", len(table.Indexes), len(full.Tables[i].Indexes))
			equal(t, "sizes", table.IndexBytes.Known && !table.Unreadable, true)
		}
		equal(t, "position", fmt.Sprint(s.Counters[0].Next), pick(d, "4", "<nil>", ""))

		d = owner.as("GRANT INSERT ON hen TO %s", pick(owner, "GRANT SELECT ON egg TO %s", `GRANT USAGE ON SEQUENCE "Order_ID_seq" TO %s`, ""))
		s = d.read(catalog.Scope{Sizes: true})
		equal(t, "unreadable", d.table(s, "hen").Unreadable, true)
		equal(t, "tables may be hidden", slices.Contains(gaps(s), "structure"), pick(d, true, false, false))
		if d.engine == engine.Postgres {
			equal(t, "position, with USAGE", s.Counters[0].Next.String(), "4")
		}
		_, err := d.db.ExecContext(t.Context(), "SELECT id FROM hen")
		equal(t, "denied", engine.Denied(err), true)
	})
}

func TestReplica(t *testing.T) {
	for _, name := range []string{"mysql", "postgres"} {
		t.Run(name, func(t *testing.T) {
			pair := testdb.PrivatePair(t, name)
			primary := open(t, pair.Engine())
			createAwkward(primary)
			primary.exec(pick(primary, "DO 1", "CREATE UNLOGGED TABLE scratch (id serial)", ""))
			pair.CatchUp(t)

			d := connect(t, testdb.WithHost(primary.address, pair.Replica.Host()))
			s := d.read(catalog.Scope{Sizes: true})
			checkKeys(d, s)
			// A replica's sequence can be ahead of the primary's, and is never behind.
			if next := d.table(s, "Order").Column("ID").Counter.Next; next == nil || next.Int64() < 4 {
				t.Errorf("the counter is at %v, want 4 or more", next)
			}
		})
	}
}

// A hook is a Querier that calls a function before each query.
type hook struct {
	engine.Querier
	before func()
}

func (h hook) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	h.before()
	return h.Querier.QueryContext(ctx, query, args...)
}

func (d *database) readWithHook(before func()) *schema.Database {
	conn, err := d.db.Conn(d.Context())
	d.must(err)
	defer conn.Close()
	s, err := catalog.Read(d.Context(), d.engine, hook{conn, before}, catalog.Scope{Sizes: true})
	d.must(err)
	return s
}

func (d *database) createTables(from, to int) {
	key := pick(d, "INT AUTO_INCREMENT", "serial", "INTEGER")
	for i := from; i < to; i++ {
		d.exec(fmt.Sprintf(`CREATE TABLE t%d (id %s PRIMARY KEY, parent INT, name VARCHAR(40) UNIQUE, note TEXT, price DECIMAL(9, 2),
			made TIMESTAMP NULL, FOREIGN KEY (parent) REFERENCES t0 (id))`, i, key))
	}
}

// A table is dropped before each of the reader's queries.
func TestTablesDroppedMeanwhile(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		d := open(t, e)
		const tables = 17
		d.createTables(0, tables)
		next := 1
		s := d.readWithHook(func() {
			d.exec(fmt.Sprintf("DROP TABLE IF EXISTS t%d", next))
			next++
		})
		for _, table := range s.Tables {
			if table.PrimaryKey() == nil || len(table.ForeignKeys) != 1 || len(table.Columns) != 6 {
				t.Errorf("%s was read in part", table.Name)
			}
		}
		equal(t, "the table that stayed", position(d.table(s, "t0").Columns[0]) != "none" && d.table(s, "t0").Columns[0].Counter.Next != nil, true)
	})
}

func TestNumberOfQueriesIsFixed(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		d := open(t, e)
		var few, many int
		d.createTables(0, 1)
		d.readWithHook(func() { few++ })
		d.createTables(1, 6)
		equal(t, "tables", len(d.readWithHook(func() { many++ }).Tables), 6)
		equal(t, "queries", many, few)
	})
}

func TestLockedTableDoesNotStopTheReading(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		d := open(t, e)
		d.createTables(0, 2)
		holder := connect(t, d.address)
		holder.db.SetMaxOpenConns(1)
		conn, err := holder.db.Conn(t.Context())
		d.must(err)
		defer conn.Close()
		_, err = conn.ExecContext(t.Context(), pick(d, "LOCK TABLES t1 WRITE", "BEGIN; LOCK TABLE t1", ""))
		d.must(err)
		equal(t, "tables", names(d.read(catalog.Scope{Sizes: true}).Tables), []string{"t0", "t1"})

		err = d.engine.ReadOnly(t.Context(), d.db, 500*time.Millisecond, func(tx *engine.ReadTx) error {
			return tx.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM t1").Scan(new(int))
		})
		if !engine.TimedOut(err) {
			t.Errorf("a query of the locked table gave %v", err)
		}
	})
}

func TestReadOnly(t *testing.T) {
	chained := testdb.MySQL.With("mysql-chain", "completion_type=%27CHAIN%27")
	testdb.Each(t, testdb.All(chained), func(t *testing.T, e testdb.Engine) {
		d := open(t, e)
		d.db.SetMaxOpenConns(1)
		d.exec("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)")
		settings := map[string]string{
			"mysql":    "SELECT CONCAT_WS(' ', @@max_execution_time, @@lock_wait_timeout, @@transaction_isolation)",
			"mariadb":  "SELECT CONCAT_WS(' ', @@max_statement_time, @@lock_wait_timeout, @@tx_isolation)",
			"postgres": "SELECT current_setting('statement_timeout') || current_setting('transaction_read_only')",
			"sqlite":   "SELECT timeout || ' ' || query_only FROM pragma_busy_timeout, pragma_query_only",
		}[d.engine.ID]
		before := d.text(settings)
		run := func(ctx context.Context, limit time.Duration, read func(*engine.ReadTx) error) error {
			err := d.engine.ReadOnly(ctx, d.db, limit, read)
			equal(t, "settings", d.text(settings), before)
			d.exec("UPDATE t SET n = n") // the pool's one connection can write again
			return err
		}

		err := run(t.Context(), time.Minute, func(tx *engine.ReadTx) error {
			_, err := tx.ExecContext(t.Context(), "DELETE FROM t")
			return err
		})
		equal(t, "a write is refused", err != nil, true)
		equal(t, "rows", d.text("SELECT COUNT(*) FROM t"), "10")

		err = run(t.Context(), 300*time.Millisecond, func(tx *engine.ReadTx) error {
			const endless = "SELECT SUM(a.n + b.n + c.n + d.n + e.n + f.n + g.n + h.n + i.n + j.n) FROM t a, t b, t c, t d, t e, t f, t g, t h, t i, t j"
			return tx.QueryRowContext(t.Context(), endless).Scan(new(int))
		})
		if !engine.TimedOut(err) {
			t.Errorf("an endless query gave %v", err)
		}

		ctx, cancel := context.WithCancel(t.Context())
		err = run(ctx, time.Minute, func(tx *engine.ReadTx) error {
			cancel()
			return tx.QueryRowContext(ctx, "SELECT 1").Scan(new(int))
		})
		equal(t, "cancelled", errors.Is(err, context.Canceled), true)
	})
}

// BenchmarkReadSchema reads 2,000 tables, each with a counter, a foreign key and its indexes.
func BenchmarkReadSchema(b *testing.B) {
	for _, e := range testdb.All() {
		b.Run(e.Name, func(b *testing.B) {
			d := open(b, e)
			d.createTables(0, 2000)
			for b.Loop() {
				equal(b, "tables", len(d.read(catalog.Scope{Sizes: true}).Tables), 2000)
			}
			queries := 0
			d.readWithHook(func() { queries++ })
			b.ReportMetric(float64(queries), "queries/op")
		})
	}
}
