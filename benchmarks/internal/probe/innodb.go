package probe

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// innodb probes MySQL and MariaDB.
type innodb struct {
	s        *Server
	pageSize int64
}

func (p *innodb) describe(ctx context.Context, info *results.Server) (err error) {
	info.Settings, err = pairs[string](ctx, p.s.DB, `SHOW GLOBAL VARIABLES WHERE Variable_name IN (
		'version', 'innodb_buffer_pool_size', 'innodb_page_size', 'innodb_autoinc_lock_mode', 'innodb_fill_factor',
		'innodb_flush_log_at_trx_commit', 'innodb_flush_method', 'innodb_doublewrite', 'innodb_change_buffering',
		'innodb_redo_log_capacity', 'innodb_log_file_size', 'log_bin', 'sync_binlog')`)
	if err != nil {
		return err
	}
	info.Version, _, _ = strings.Cut(info.Settings["version"], "-")
	if size, err := strconv.ParseInt(info.Settings["innodb_buffer_pool_size"], 10, 64); err == nil {
		info.CacheBytes = &size
	}
	if p.pageSize, err = strconv.ParseInt(info.Settings["innodb_page_size"], 10, 64); err != nil {
		return fmt.Errorf("the server reports no innodb_page_size, and only InnoDB can be measured: %w", err)
	}
	return nil
}

func (p *innodb) Facts() Facts {
	return Facts{
		PageBytes: p.pageSize, SparePages: 1, ExtentBytes: max(1<<20, 64*p.pageSize), Clustered: true, TimeSQL: "datetime(6)",
		WriterSQL: "SET time_zone = '+00:00'", // elsewhere a made-up TIMESTAMP may fall in the hour that summer time skips
		goose:     goose.DialectMySQL, currentSchema: "SELECT DATABASE()", leftovers: schemasAndTables, dropSchema: "DROP SCHEMA %s",
	}
}

// canNumber looks for an index that starts with the key, which AUTO_INCREMENT needs.
func (*innodb) canNumber(t shape.Table) bool {
	return slices.ContainsFunc(t.AllIndexes(), func(index shape.Index) bool { return index.Parts[0].Column == t.Key().Name })
}

// ddl sets the default character set and the row format, which recordBytes relies on.
func (p *innodb) ddl(t Table) []string {
	e := p.s.Engine
	typeSQL := func(column schema.Type) string {
		if column.Kind == schema.Text && column.Collation != "" {
			return column.SQL + " COLLATE " + e.Quote(column.Collation) // which implies its character set
		}
		return column.SQL
	}
	key := typeSQL(t.Shape.Key().Type) + " NOT NULL"
	if t.Numbered {
		key += " AUTO_INCREMENT"
	}
	body := t.columnsSQL(e, key, typeSQL)
	for _, index := range t.Shape.Indexes {
		body += fmt.Sprintf(",\n  %sKEY %s %s", t.unique(index), e.Quote(index.Name), partsSQL(e, index))
	}
	return []string{"CREATE TABLE " + t.Ref + " (\n" + body + "\n) ENGINE=InnoDB CHARSET=ascii ROW_FORMAT=DYNAMIC STATS_PERSISTENT=1 STATS_AUTO_RECALC=0"}
}

func (*innodb) LockSQL() (LockSQL, bool) {
	return LockSQL{AutoIncrement: "BIGINT AUTO_INCREMENT", Options: " ENGINE=InnoDB", Pause: "SLEEP(0.1)"}, true
}

func (p *innodb) status(ctx context.Context, names ...string) (map[string]int64, error) {
	return pairs[int64](ctx, p.s.DB, "SHOW GLOBAL STATUS WHERE Variable_name IN ('"+strings.Join(names, "', '")+"')")
}

func (p *innodb) Counters(ctx context.Context, _ Table, _ []*sql.DB, e *results.Evidence) Counters {
	var c Counters
	// MySQL from 8.0.30 has the first name for the log's position, MariaDB the second.
	positions := []string{"Innodb_redo_log_current_lsn", "Innodb_lsn_current"}
	status, err := p.status(ctx, append(positions, "Innodb_pages_read")...)
	if err != nil {
		p.s.gap(e, "pages read or redo volume", "to be allowed SHOW GLOBAL STATUS", err)
		clear(status)
	}
	if n, ok := status["Innodb_pages_read"]; ok {
		c.PagesRead = &n
		e.Sources["pages_read"] = "Innodb_pages_read, which counts for the whole server"
	}
	for _, name := range positions {
		if n, ok := status[name]; ok {
			c.LogBytes = &n
			e.Sources["log_bytes_per_row"] = name + ", which counts for the whole server"
		}
	}
	if err == nil && c.LogBytes == nil {
		e.Note("No redo volume: this version does not show the log's position.")
	}

	switch count, on, err := p.splitCounter(ctx); {
	case err != nil:
		p.s.gap(e, "split counter", "GRANT PROCESS ON *.*", err)
	case !on:
		e.Note("No split counter: index_page_splits is off; --intrusive turns it on for the run.")
	default:
		c.Splits = &count
		e.Sources["split_counter"] = "index_page_splits in information_schema.INNODB_METRICS, which counts every level of every index on the server"
	}
	return c
}

func (p *innodb) splitCounter(ctx context.Context) (count int64, on bool, err error) {
	enabled := "STATUS = 'enabled'"
	if p.s.Engine == engine.MariaDB {
		enabled = "ENABLED"
	}
	err = p.s.DB.QueryRowContext(ctx,
		"SELECT COUNT, "+enabled+" FROM information_schema.INNODB_METRICS WHERE NAME = 'index_page_splits'").Scan(&count, &on)
	return count, on, err
}

// Splits also checks the derived splits against the engine's counter, which is
// higher only by the few splits of inner pages.
func (*innodb) Splits(run *results.Run, _ bool) {
	deriveSplits(run)
	run.Note("No mid-tree splits or full-page images: only PostgreSQL's log tells them.")
	if run.SplitCounter == nil || run.Primary().LeafSplits == nil {
		return
	}
	var leaves int64
	for _, index := range run.Indexes {
		leaves += *index.LeafSplits
	}
	if extra := *run.SplitCounter - leaves; max(extra, -extra) > 8+leaves/50 {
		run.Note("The split counter disagrees with the leaf pages, so other traffic was using the server: " +
			"the counter, the pages read, the redo volume and the timings include it.")
	}
}

// Settle also refreshes the statistics. With those of the empty table, MySQL
// would sort every row to find the newest.
func (p *innodb) Settle(ctx context.Context, t Table) error {
	if err := p.awaitPurge(ctx); err != nil {
		return err
	}
	return p.analyze(ctx, t)
}

// awaitPurge waits until the buffer pool stops changing, which is the only sign
// that deleted rows are gone. On a busy server it gives up after three seconds.
func (p *innodb) awaitPurge(ctx context.Context) error {
	const name, pause, tries = "Innodb_buffer_pool_write_requests", 200 * time.Millisecond, 15
	last := int64(-1)
	for range tries {
		status, err := p.status(ctx, name)
		if err != nil || status[name] == last {
			return err
		}
		last = status[name]
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (p *innodb) Rebuild(ctx context.Context, t Table) (Table, error) {
	_, err := p.s.DB.ExecContext(ctx, "ALTER TABLE "+t.Ref+" FORCE")
	return t, err
}
