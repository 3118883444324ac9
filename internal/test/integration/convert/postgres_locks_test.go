package convert_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// swapUnderReaders swaps while some clients repeat transactions, one of which always holds a table. No transaction may fail.
func (d *database) swapUnderReaders(t *testing.T, clients int, transaction func(client int) string) {
	t.Helper()
	d.run(t, widening("a"), convert.Options{NoSwap: true}, convert.Paused)
	ctx, stop := context.WithCancel(t.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	for client := range clients {
		session := d.session(t)
		group.Go(func() {
			for ctx.Err() == nil {
				if _, err := session.ExecContext(ctx, transaction(client)); err != nil && ctx.Err() == nil {
					t.Error(err)
				}
			}
		})
	}
	d.run(t, widening("a"), convert.Options{Patience: 2 * time.Minute}, convert.Converted)
}

func reads(tables ...string) (transaction string) {
	for _, table := range tables {
		transaction += "SELECT FROM " + table + " LIMIT 1; SELECT pg_sleep(0.005 + random() / 100); "
	}
	return transaction
}

// No order of locks can succeed here.
func TestPostgresSwapsUnderTransactionsInAnyOrder(t *testing.T) {
	t.Parallel()
	tables, db := []string{"a", "b", "shown"}, newDatabase(t, testdb.Postgres, postgresPair, "CREATE VIEW shown AS SELECT * FROM a")
	for n := range 5 {
		tables = append(tables, fmt.Sprint("c", n))
		db.exec(t, fmt.Sprintf("CREATE TABLE c%d (a_id int REFERENCES a)", n))
	}
	db.swapUnderReaders(t, 8, func(int) string {
		order := rand.Perm(len(tables))
		return reads(tables[order[0]], tables[order[1]], tables[order[2]])
	})
}

// The role cannot hasten the check for deadlocks.
func TestPostgresSwapsUnderReadersWithFewPrivileges(t *testing.T) {
	t.Parallel()
	role := newPostgresRole(t)
	for name, transaction := range map[string]func(int) string{
		"one order":  func(int) string { return reads("c", "b", "a") },
		"two orders": func(client int) string { return []string{reads("a", "b"), reads("b", "a")}[client%2] },
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, testdb.Postgres).asPostgresOwner(t, role)
			db.exec(t, postgresPair, "CREATE TABLE c (a_id int REFERENCES a)")
			db.swapUnderReaders(t, 8, transaction)
		})
	}
}

// What a serializable transaction has read stays in pg_locks after its commit, while another one is waiting.
func TestPostgresSwapsUnderSerializableReaders(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair)
	db.swapUnderReaders(t, 6, func(client int) string {
		return "BEGIN ISOLATION LEVEL SERIALIZABLE; " + []string{reads("a", "b"), reads("b", "a")}[client%2] + "COMMIT"
	})
}

// Each of two transactions writes to the table that the other has found empty. One ends before the swap, and one after it.
func TestPostgresKeepsTransactionsSerializableAcrossTheSwap(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE other (n int)")
	before := db.dump(t)
	var late snapshot
	options := convert.Options{KeepOld: true, Observe: func(e convert.Event) {
		switch {
		case e.Kind == convert.Started && e.Title == "Swap the tables":
			late = db.snapshot(t, "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; TABLE other")
			db.exec(t, "BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; SELECT FROM a WHERE id = 1; INSERT INTO other VALUES (1); COMMIT")
		case e.Kind == convert.Ended && e.Title == "Swap the tables":
			_, err := late.ExecContext(t.Context(), "INSERT INTO a VALUES (1)")
			if err = errors.Join(err, late.Commit()); engine.Code(err) != "40001" {
				t.Errorf("got %v, want 40001", err)
			}
			db.exec(t, "BEGIN ISOLATION LEVEL SERIALIZABLE; DELETE FROM a; COMMIT")
		}
	}}
	db.run(t, widening("a"), options, convert.Converted)
	_, err := convert.Revert(t.Context(), db.DB, widening("a"), options)
	must(t, err)
	equalLines(t, "the schema", db.dump(t), before)
}
