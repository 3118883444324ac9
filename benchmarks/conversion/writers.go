package main

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// The writers retry nothing, and rest for pause between two writes.
const (
	usualWriters, busyWriters = 4, 16
	pause                     = 10 * time.Millisecond
)

// writers is the application, and what it has seen.
type writers struct {
	stop func()

	mu sync.Mutex
	// stall is the longest that any one statement took.
	stall          time.Duration
	writes, failed int
	errors         []string
	// added is the number of rows that the writers added, less those that they deleted.
	added int64
}

func (b *bench) startWriters(ctx context.Context, s shape) *writers {
	w, done := new(writers), make(chan struct{})
	var group sync.WaitGroup
	for range map[bool]int{false: usualWriters, true: busyWriters}[s.busy] {
		group.Go(func() {
			for {
				if s.busy {
					w.transaction(ctx, b, s)
				} else {
					w.write(ctx, b, s)
				}
				select {
				case <-done:
					return
				case <-time.After(pause):
				}
			}
		})
	}
	w.stop = func() {
		close(done)
		group.Wait()
	}
	return w
}

func random(n int) int { return rand.IntN(n) } //nolint:gosec // a workload needs no secrecy

// write inserts, updates or deletes one row. It deletes no parent, whose cascade would upset the count.
func (w *writers) write(ctx context.Context, b *bench, s shape) {
	i := random(len(s.tables))
	t, key := s.tables[i], 1+random(s.tables[i].rows)
	statement, gain := "UPDATE "+t.name+" SET n = n + 1 WHERE id = ?", int64(0)
	switch kind := random(3); {
	case kind == 0 && i == 0: // an application needs the new key
		statement, gain = "INSERT INTO "+t.name+" (n) VALUES (?)"+map[bool]string{true: " RETURNING id"}[b.postgres], 1
	case kind == 0:
		statement, gain, key = "INSERT INTO "+t.name+" (n, parent_id) VALUES (0, ?)", 1, 1+random(s.tables[0].rows)
	case kind == 1 && i == len(s.tables)-1:
		statement, gain = "DELETE FROM "+t.name+" WHERE id = ?", -1
	}
	w.time(gain, func() (sql.Result, error) { return b.db.ExecContext(ctx, b.bind(statement), key) })
}

// transaction reads two tables and writes a third, in about 20 ms.
func (w *writers) transaction(ctx context.Context, b *bench, s shape) {
	tx, err := b.db.BeginTx(ctx, nil)
	if err != nil {
		w.time(0, func() (sql.Result, error) { return nil, err })
		return
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	for _, statement := range [][2]string{{"SELECT n FROM ", ""}, {"SELECT n FROM ", ""}, {"UPDATE ", " SET n = n + 1"}} {
		t := s.tables[random(len(s.tables))]
		if !w.time(0, func() (sql.Result, error) {
			return tx.ExecContext(ctx, b.bind(statement[0]+t.name+statement[1]+" WHERE id = ?"), 1+random(t.rows))
		}) {
			return
		}
		time.Sleep(6 * time.Millisecond)
	}
	w.time(0, func() (sql.Result, error) { return nil, tx.Commit() })
}

// time runs one statement, and reports whether it succeeded. Each row that it affects adds gain rows.
func (w *writers) time(gain int64, statement func() (sql.Result, error)) bool {
	began := time.Now()
	outcome, err := statement()
	took := time.Since(began)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes++
	w.stall = max(w.stall, took)
	if err != nil {
		if w.failed++; len(w.errors) < 5 && !slices.Contains(w.errors, err.Error()) {
			w.errors = append(w.errors, err.Error())
		}
	} else if gain != 0 {
		affected, _ := outcome.RowsAffected() // both drivers know it
		w.added += gain * affected
	}
	return err == nil
}
