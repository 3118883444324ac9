package experiment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keywright/keywright/benchmarks/internal/probe"
	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/keys"
)

const bulkRows = 10

// A lockBench runs statements against small tables of a key and a number.
type lockBench struct {
	server *probe.Server
	sql    probe.LockSQL
	keys   *keys.Snowflake
	tables []probe.Table
}

func measureLock(ctx context.Context, server *probe.Server, o Options) (err error) {
	phrases, ok := server.LockSQL()
	if !ok {
		server.Info.Note("No auto-increment lock: SQLite has one writer at a time, whatever the key.")
		return nil
	}
	b := &lockBench{server: server, sql: phrases}
	if b.keys, err = o.Leases.Snowflake(ctx, keys.Layout{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.keys.Close()) }()

	lock := &results.Lock{Mode: server.Info.Settings["innodb_autoinc_lock_mode"], Stalls: []results.Stall{
		{Key: "autoinc", AutoIncrement: true},
		{Key: "snowflake", AutoIncrement: true},
		{Key: "snowflake"},
	}}
	for repetition := range o.Repeat {
		for _, i := range rotate([]int{0, 1, 2}, repetition) {
			ms, err := b.stall(ctx, lock.Stalls[i])
			if err = errors.Join(err, b.dropTables(ctx)); err != nil {
				return err
			}
			lock.Stalls[i].Ms = append(lock.Stalls[i].Ms, ms)
		}
	}
	if err := errors.Join(b.gaps(ctx, lock), b.dropTables(ctx)); err != nil {
		return err
	}
	server.Info.Lock = lock
	server.Info.Sources["stalls"] = "the client's clock: the slowest single-row insert while an INSERT … SELECT of ten rows sleeps 0.1 s on each"
	server.Info.Sources["gaps"] = "the numbers of rows inserted before and after the statement"
	return nil
}

// create makes a target table, and a source of bulkRows rows with Snowflakes.
func (b *lockBench) create(ctx context.Context, autoIncrement bool, unique string) (target, source string, err error) {
	column := map[bool]string{true: b.sql.AutoIncrement, false: "BIGINT"}
	for i, key := range []string{column[autoIncrement], column[false]} {
		t, err := b.server.CreateAs(ctx, fmt.Sprint("lock", i), probe.Design{}, func(t probe.Table) []string {
			return []string{fmt.Sprintf("CREATE TABLE %s (id %s PRIMARY KEY, n INT%s)%s", t.Ref, key, unique, b.sql.Options)}
		})
		if err != nil {
			return "", "", err
		}
		b.tables = append(b.tables, t)
	}
	target, source = b.tables[0].Ref, b.tables[1].Ref
	for n := 1; n <= bulkRows && err == nil; n++ {
		err = b.insertKeyed(ctx, source, n)
	}
	return target, source, err
}

func (b *lockBench) dropTables(ctx context.Context) (err error) {
	for _, t := range b.tables {
		err = errors.Join(err, b.server.Drop(ctx, t))
	}
	b.tables = nil
	return err
}

func (b *lockBench) exec(ctx context.Context, format string, args ...any) error {
	_, err := b.server.DB.ExecContext(ctx, fmt.Sprintf(format, args...))
	return err
}

func (b *lockBench) insertKeyed(ctx context.Context, table string, n int) error {
	id, err := b.keys.Next(ctx)
	if err != nil {
		return err
	}
	return b.exec(ctx, "INSERT INTO %s (id, n) VALUES (%d, %d)", table, int64(id), n)
}

// stall inserts single rows for as long as a slow bulk insert runs.
func (b *lockBench) stall(ctx context.Context, s results.Stall) (float64, error) {
	target, source, err := b.create(ctx, s.AutoIncrement, "")
	if err != nil {
		return 0, err
	}
	columns, single := "id, n", func() error { return b.insertKeyed(ctx, target, 0) }
	if s.Key == "autoinc" {
		columns, single = "n", func() error { return b.exec(ctx, "INSERT INTO %s (n) VALUES (0)", target) }
	}
	// Two connections are opened first, so that no insert waits for a handshake.
	conn, err := b.server.DB.Conn(ctx)
	if err != nil {
		return 0, err
	}
	if err := errors.Join(single(), conn.Close()); err != nil {
		return 0, err
	}

	bulk := make(chan error, 1)
	go func() {
		bulk <- b.exec(ctx, "INSERT INTO %s (%s) SELECT %[2]s + %s FROM %s", target, columns, b.sql.Pause, source)
	}()
	var longest time.Duration
	for {
		select {
		case err := <-bulk:
			return results.Ms(longest), err
		case <-time.After(10 * time.Millisecond):
		}
		start := time.Now()
		if err := single(); err != nil {
			return 0, errors.Join(err, <-bulk)
		}
		longest = max(longest, time.Since(start))
	}
}

// gaps counts the numbers that each of three statements loses.
func (b *lockBench) gaps(ctx context.Context, lock *results.Lock) error {
	target, source, err := b.create(ctx, true, " UNIQUE")
	if err != nil {
		return err
	}
	rollback := func() error {
		tx, err := b.server.DB.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "INSERT INTO "+target+" (n) VALUES (1), (2), (3)") //nolint:gosec // our own name
		return errors.Join(err, tx.Rollback())
	}
	bulk := func() error { return b.exec(ctx, "INSERT INTO %s (n) SELECT n FROM %s", target, source) }
	duplicate := func() error { return b.exec(ctx, "%s", b.server.Engine.InsertIfNew(target+" (n) VALUES (1)", "n")) }

	var lost int64 // so far: the highest number less the rows
	for _, statement := range []struct {
		run func() error
		gap *int64
	}{{rollback, &lock.RollbackGap}, {bulk, &lock.BulkGap}, {duplicate, &lock.DuplicateGap}} {
		err := statement.run()
		if err == nil { // a further row shows where the counter stands
			err = b.exec(ctx, "INSERT INTO %s (n) VALUES (NULL)", target)
		}
		before := lost
		if err == nil {
			err = b.server.DB.QueryRowContext(ctx, "SELECT MAX(id) - COUNT(*) FROM "+target).Scan(&lost)
		}
		if err != nil {
			return err
		}
		*statement.gap = lost - before
	}
	return nil
}
