package probe

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/engine"
)

const walFigures = "mid-tree splits or full-page images"

// A postgresIntrusion forces checkpoints, and holds the WAL in order to read it.
type postgresIntrusion struct {
	p        *postgres
	table    Table
	evidence *results.Evidence
	holder   *sql.Conn // the session whose temporary slot holds the WAL; nil if none does
	start    string    // an LSN
}

func (p *postgres) Intrude(ctx context.Context, t Table, e *results.Evidence) Intrusion {
	ctx, cancel := Uninterrupted(ctx)
	defer cancel()
	in := &postgresIntrusion{p: p, table: t, evidence: e}
	if err := in.holdWAL(ctx); err != nil {
		p.s.gap(e, walFigures, "to be a superuser", err)
	}
	return in
}

func (in *postgresIntrusion) holdWAL(ctx context.Context) error {
	conn, err := in.p.s.DB.Conn(ctx)
	if err != nil {
		return err
	}
	var version int
	err = conn.QueryRowContext(ctx, "SELECT current_setting('server_version_num')::int, pg_current_wal_insert_lsn()::text").Scan(&version, &in.start)
	if err == nil && version < 160000 {
		err = errors.New("pg_get_wal_block_info needs PostgreSQL 16")
	}
	if err == nil {
		_, err = conn.ExecContext(ctx, "SELECT pg_create_physical_replication_slot($1, true, true)", in.p.s.prefix)
	}
	if err != nil {
		_ = conn.Close()
		return err
	}
	in.holder = conn
	return nil
}

// Step forces a checkpoint, after which the first change to each page logs all of it.
func (in *postgresIntrusion) Step(ctx context.Context) {
	if _, err := in.p.s.DB.ExecContext(ctx, "CHECKPOINT"); err != nil {
		in.p.s.gap(in.evidence, "checkpoints", "GRANT pg_checkpoint", err)
		return
	}
	in.evidence.Note("A checkpoint ran before each step of growth, so the WAL volume and the timings include full-page images.")
}

// walQuery counts leaf splits and full-page images for each relation. The
// record of a split names the old right neighbour as block 2, which a rightmost
// page lacks, and a child as block 3, which a leaf lacks. SPLIT_L and SPLIT_R
// only say which half took the new row.
const walQuery = `
SELECT relname::text, count(*) FILTER (WHERE leaf), count(*) FILTER (WHERE leaf AND mid), sum(images)::bigint
FROM (
	SELECT relname, split IS NOT NULL AND NOT bool_or(block_id = 3) AS leaf, bool_or(block_id = 2) AS mid, sum(block_fpi_length) AS images
	FROM (
		SELECT c.relname, w.block_id, w.block_fpi_length, CASE WHEN w.record_type IN ('SPLIT_L', 'SPLIT_R') THEN w.start_lsn END AS split
		FROM %s.pg_get_wal_block_info($2::text::pg_lsn, pg_current_wal_flush_lsn(), false) w
		JOIN pg_class c ON c.relfilenode = w.relfilenode
		WHERE c.oid IN (` + relations + `) AND w.reldatabase = (SELECT oid FROM pg_database WHERE datname = current_database())
	) blocks GROUP BY relname, split
) records GROUP BY relname`

func (in *postgresIntrusion) Report(ctx context.Context, run *results.Run) {
	if in.holder == nil {
		return
	}
	in.Step(ctx) // flushes the WAL, whatever synchronous_commit says
	type splits struct{ leaf, mid int64 }
	found := map[string]splits{}
	var images int64
	err := in.p.withExtension(ctx, "pg_walinspect", func(tx *sql.Tx, schema string) error {
		return engine.EachRow(ctx, tx, fmt.Sprintf(walQuery, schema), []any{in.table.Ref, in.start}, func(rows *sql.Rows) error {
			var name string
			var s splits
			var bytes int64
			err := rows.Scan(&name, &s.leaf, &s.mid, &bytes)
			found[name], images = s, images+bytes
			return err
		})
	})
	if err != nil {
		in.p.s.gap(&run.Evidence, walFigures, "a superuser to run CREATE EXTENSION pg_walinspect and GRANT pg_read_server_files", err)
		return
	}
	for i, index := range run.Indexes {
		s := found[index.Name]
		run.Indexes[i].LeafSplits, run.Indexes[i].MidTreeSplits = &s.leaf, &s.mid
	}
	run.FullPageBytes = &images
	run.Sources["leaf_splits"] = "split records of leaves in the WAL, from pg_get_wal_block_info"
	run.Sources["mid_tree_splits"] = "those split records that name a right neighbour"
	run.Sources["full_page_bytes"] = "block_fpi_length in the WAL, for the table and its indexes"
}

// undo drops the slot, and ends its session in case that failed.
func (in *postgresIntrusion) undo(ctx context.Context) error {
	if in.holder != nil {
		_, _ = in.holder.ExecContext(ctx, "SELECT pg_drop_replication_slot($1)", in.p.s.prefix)
		_ = in.holder.Raw(func(any) error { return driver.ErrBadConn })
	}
	return nil
}
