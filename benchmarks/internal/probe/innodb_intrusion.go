package probe

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

const (
	// monitorMarker ends the name of an empty table that exists while a run has
	// the split counter on. If the run is killed, it tells the next one so.
	monitorMarker = "monitor_on"
	monitorOff    = "SET GLOBAL innodb_monitor_disable = 'index_page_splits'"
)

// An innodbIntrusion turns the split counter on, and scans the buffer pool.
type innodbIntrusion struct {
	NoIntrusion
	p       *innodb
	table   Table
	marker  Table    // zero unless this run turned the counter on
	restore []string // the statements that put the counter back
}

func (p *innodb) Intrude(ctx context.Context, t Table, e *results.Evidence) Intrusion {
	ctx, cancel := Uninterrupted(ctx)
	defer cancel()
	in := &innodbIntrusion{p: p, table: t}
	count, on, err := p.splitCounter(ctx)
	if on || err != nil { // Counters notes the error
		return in
	}
	in.marker, err = p.s.CreateAs(ctx, monitorMarker, Design{}, func(t Table) []string {
		return []string{"CREATE TABLE " + t.Ref + " (id INT PRIMARY KEY)"}
	})
	if err == nil {
		_, err = p.s.DB.ExecContext(ctx, "SET GLOBAL innodb_monitor_enable = 'index_page_splits'")
	}
	if err != nil {
		grant := "GRANT SYSTEM_VARIABLES_ADMIN ON *.*"
		if p.s.Engine == engine.MariaDB {
			grant = "GRANT SUPER ON *.*"
		}
		p.s.gap(e, "split counter", grant, err)
		return in
	}
	in.restore = []string{monitorOff}
	if count == 0 {
		in.restore = append(in.restore, "SET GLOBAL innodb_monitor_reset_all = 'index_page_splits'")
	}
	return in
}

func (in *innodbIntrusion) undo(ctx context.Context) error {
	for _, statement := range in.restore {
		if _, err := in.p.s.DB.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("the split counter is left changed; run %s: %w", statement, err)
		}
	}
	if in.marker.Ref == "" {
		return nil
	}
	return in.p.s.Drop(ctx, in.marker)
}

// Report replaces the derived fill with the pages' own, if they are all in memory.
func (in *innodbIntrusion) Report(ctx context.Context, run *results.Run) {
	type tree struct{ pages, records, bytes int64 }
	trees := map[string]tree{}
	name := in.p.s.Engine.QuoteName(schema.Name{Schema: in.table.Schema, Name: in.table.Name})
	err := engine.EachRow(ctx, in.p.s.DB, `SELECT INDEX_NAME, COUNT(*), SUM(NUMBER_RECORDS), SUM(DATA_SIZE) FROM information_schema.INNODB_BUFFER_PAGE
		WHERE TABLE_NAME = ? AND PAGE_TYPE = 'INDEX' GROUP BY INDEX_NAME`, []any{name}, func(rows *sql.Rows) error {
		var index string
		var t tree
		err := rows.Scan(&index, &t.pages, &t.records, &t.bytes)
		trees[index] = t
		return err
	})
	if err != nil {
		in.p.s.gap(&run.Evidence, "fill from the buffer pool", "GRANT PROCESS ON *.*", err)
		return
	}
	for _, index := range run.Indexes {
		if index.LeafPages == nil {
			return
		}
		// A whole tree has a record for each row, and one for each page but the root.
		if t := trees[index.Name]; t.records != int64(run.Rows)+t.pages-1 {
			run.Note("Fill is derived from record sizes, because the buffer pool does not hold the whole table.")
			return
		}
	}
	// The few records of inner pages are counted too, as the view has no level.
	for i, index := range run.Indexes {
		run.Indexes[i].Fill = new(float64(trees[index.Name].bytes) / float64(*index.Bytes))
	}
	run.Sources["fill"] = "DATA_SIZE in information_schema.INNODB_BUFFER_PAGE / leaf bytes"
}
