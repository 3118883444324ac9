package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

type bench struct {
	db            *sql.DB
	address       string
	postgres      bool
	bind          func(string) string
	rows, workers int
	// steps gets the time at which each step of a conversion starts.
	steps io.Writer
	// replicas are watched by the conversion.
	replicas []*sql.DB
	// margin is how long the writers work before and after a method. So each
	// connection has prepared its statements before, and uses them again after.
	margin time.Duration
}

// A result is what one method cost.
type result struct {
	*writers
	took time.Duration
	// size is that of the tables afterwards, and log is the WAL or redo that the server wrote meanwhile.
	size, log int64
}

// exec runs statements on one connection.
func (b *bench) exec(ctx context.Context, statements ...string) error {
	conn, err := b.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) measure(ctx context.Context, s shape, m method) (r result, err error) {
	drop, err := b.create(ctx, s)
	defer func() { err = errors.Join(err, drop()) }()
	if err != nil {
		return r, err
	}
	if b.postgres { // so that no method pays for the fill; a role that may not do this just starts
		_ = b.exec(ctx, "CHECKPOINT")
	}
	if err := b.awaitReplicas(ctx, s); err != nil {
		return r, err
	}
	before, err := b.logPosition(ctx)
	if err != nil {
		return r, err
	}
	r.writers = b.startWriters(ctx, s)
	time.Sleep(b.margin)
	began := time.Now()
	err = m.widen(ctx, s)
	r.took = time.Since(began)
	time.Sleep(b.margin)
	r.stop()
	if err != nil {
		return r, err
	}
	// A method that does not wait for a replica has left that work for later.
	began = time.Now()
	if err := b.awaitReplicas(ctx, s); err != nil {
		return r, err
	}
	r.took += time.Since(began)
	if r.log, err = b.logPosition(ctx); err != nil {
		return r, err
	}
	r.log -= before
	return r, b.inspect(ctx, s, &r)
}

// awaitReplicas waits until each replica has all the rows.
func (b *bench) awaitReplicas(ctx context.Context, s shape) error {
	if len(b.replicas) == 0 {
		return nil
	}
	last, mark := s.tables[len(s.tables)-1].name, time.Now().UnixMilli()%1e9
	if err := b.exec(ctx, fmt.Sprintf("UPDATE %s SET n = %d WHERE id = 1", last, -mark)); err != nil {
		return err
	}
	for _, replica := range b.replicas {
		for n := int64(0); n != -mark && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			_ = replica.QueryRowContext(ctx, "SELECT n FROM "+last+" WHERE id = 1").Scan(&n) // it may not have the table yet
		}
	}
	return ctx.Err()
}

func (b *bench) logPosition(ctx context.Context) (position int64, err error) {
	query := "SHOW GLOBAL STATUS WHERE variable_name IN ('Innodb_redo_log_current_lsn', 'Innodb_lsn_current')"
	if b.postgres {
		query = "SELECT '', (pg_current_wal_insert_lsn() - '0/0')::bigint"
	}
	err = b.db.QueryRowContext(ctx, query).Scan(new(string), &position)
	return position, err
}

// inspect checks the number of rows and that the key is wide, and takes the tables' size.
func (b *bench) inspect(ctx context.Context, s shape, r *result) error {
	var rows, want int64
	for _, t := range s.tables {
		want += int64(t.rows)
	}
	if err := b.db.QueryRowContext(ctx, "SELECT (SELECT count(*) FROM "+strings.Join(s.names(), ") + (SELECT count(*) FROM ")+")").Scan(&rows); err != nil {
		return err
	}
	if want += r.added; rows != want {
		return fmt.Errorf("the tables have %d rows, and the writers left %d", rows, want)
	}
	if err := b.exec(ctx, "INSERT INTO "+s.tables[0].name+" (id, n) VALUES (1099511627776, 0)"); err != nil {
		return err
	}
	names := "('" + strings.Join(s.names(), "', '") + "')"
	if b.postgres {
		return b.db.QueryRowContext(ctx, "SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class WHERE pg_table_is_visible(oid) AND relname IN "+names).Scan(&r.size)
	}
	if err := b.exec(ctx, "ANALYZE TABLE "+strings.Join(s.names(), ", ")); err != nil {
		return err
	}
	return b.db.QueryRowContext(ctx, "SELECT SUM(data_length + index_length) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name IN "+names).Scan(&r.size)
}
