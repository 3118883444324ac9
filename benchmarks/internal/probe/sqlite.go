package probe

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pressly/goose/v3"
	modernc "modernc.org/sqlite"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/tools/dsn"
)

// sqlite probes SQLite.
type sqlite struct {
	s          *Server
	pageSize   int64
	frameBytes int64 // of one page in the WAL; 0 in other journal modes
}

func (p *sqlite) describe(ctx context.Context, info *results.Server) error {
	var file, journal, synchronous string
	var pageSize, cache int64
	err := p.s.DB.QueryRowContext(ctx, `SELECT sqlite_version(), file, journal_mode, synchronous, page_size, cache_size
		FROM pragma_database_list, pragma_journal_mode, pragma_synchronous, pragma_page_size, pragma_cache_size WHERE name = 'main'`).
		Scan(&info.Version, &file, &journal, &synchronous, &pageSize, &cache)
	if err != nil {
		return err
	}
	if file == "" {
		return errors.New("an in-memory database has no pages to read from disk; name a file, or leave out --dsn for a temporary one")
	}
	// This build of SQLite lets a connection take over the cache pages of idle
	// ones, which would give the writers more cache than their setting says.
	p.s.DB.SetMaxIdleConns(0)
	p.pageSize = pageSize
	info.Settings = map[string]string{
		"journal_mode": journal, "synchronous": synchronous, "page_size": fmt.Sprint(pageSize), "cache_size": fmt.Sprint(cache),
	}
	info.CacheBytes = new(max(cache*pageSize, -cache*1024)) // a negative size is in KiB
	if journal == "wal" {
		const frameHeader = 24
		p.frameBytes = frameHeader + pageSize
	}
	return nil
}

func (p *sqlite) Facts() Facts {
	return Facts{
		PageBytes: p.pageSize, SparePages: 1, Clustered: true, InProcess: true, TimeSQL: "datetime",
		goose: goose.DialectSQLite3, currentSchema: "SELECT 'main'",
		leftovers: "SELECT '', name FROM sqlite_schema WHERE type = 'table' ORDER BY name",
	}
}

// canNumber is true only of a key that can be the rowid.
func (*sqlite) canNumber(t shape.Table) bool { return t.Composite == nil }

// ddl stores the rows in key order, as InnoDB does: an INTEGER key is the rowid
// itself, and any other needs WITHOUT ROWID.
func (p *sqlite) ddl(t Table) []string {
	key, options := t.Shape.Key().Type.SQL, " WITHOUT ROWID"
	if t.Numbered {
		key, options = "integer", ""
	}
	columns := t.columnsSQL(p.s.Engine, key, func(column schema.Type) string { return column.SQL })
	return append([]string{"CREATE TABLE " + t.Ref + " (\n" + columns + "\n)" + options}, t.createIndexes(p.s.Engine, nil)...)
}

func (*sqlite) LockSQL() (LockSQL, bool) { return LockSQL{}, false }

func (p *sqlite) Counters(ctx context.Context, _ Table, writers []*sql.DB, e *results.Evidence) Counters {
	misses, err := cacheStatus(ctx, writers, modernc.DBStatusCacheMiss)
	writes, writesErr := cacheStatus(ctx, writers, modernc.DBStatusCacheWrite)
	if err := errors.Join(err, writesErr); err != nil {
		p.s.gap(e, "pages read or WAL volume", "", err)
		return Counters{}
	}
	e.Sources["pages_read"] = "SQLITE_DBSTATUS_CACHE_MISS: reads into SQLite's cache, which the system's cache may have served"
	if p.frameBytes == 0 {
		e.Note("No WAL volume: the database's journal_mode is not WAL.")
		return Counters{PagesRead: &misses}
	}
	e.Sources["log_bytes_per_row"] = "derived: SQLITE_DBSTATUS_CACHE_WRITE x the size of a WAL frame"
	return Counters{PagesRead: &misses, LogBytes: new(writes * p.frameBytes)}
}

// cacheStatus adds up a counter that SQLite keeps for each connection.
func cacheStatus(ctx context.Context, writers []*sql.DB, op modernc.DBStatusOp) (total int64, err error) {
	for _, writer := range writers {
		conn, err := writer.Conn(ctx)
		if err != nil {
			return 0, err
		}
		err = conn.Raw(func(driverConn any) error {
			status, ok := driverConn.(modernc.DBStatus)
			if !ok {
				return errors.New("the driver has no sqlite3_db_status")
			}
			n, _, err := status.Status(op, false)
			total += int64(n)
			return err
		})
		if err := errors.Join(err, conn.Close()); err != nil {
			return 0, err
		}
	}
	return total, nil
}

func (p *sqlite) Storage(ctx context.Context, t Table, e *results.Evidence) results.Storage {
	storage := results.Storage{Indexes: t.blankIndexes(t.Name, t.indexName)}
	var total int64
	for i := range storage.Indexes {
		index := &storage.Indexes[i]
		err := p.s.DB.QueryRowContext(ctx, `SELECT count(*), sum(pgsize), sum(pagetype = 'leaf'),
			1 - avg(1.0 * unused / pgsize) FILTER (WHERE pagetype = 'leaf') FROM dbstat WHERE name = ?`, index.Name).
			Scan(&index.Pages, &index.Bytes, &index.LeafPages, &index.Fill)
		if err == nil && index.Bytes == nil {
			err = errors.New("dbstat does not list the table")
		}
		if err != nil {
			p.s.gap(e, "sizes or fill", "", err)
			return storage
		}
		total += *index.Bytes
	}
	storage.TotalBytes, storage.DiskBytes = &total, &total
	for _, figure := range []string{"leaf_pages", "pages", "fill"} {
		e.Sources[figure] = "dbstat"
	}
	e.Sources["bytes"] = "dbstat; the primary key holds the rows"
	e.Sources["total_bytes"] = "every page of the rows and of the indexes, from dbstat"
	e.Sources["disk_bytes"] = "the same pages, which are the table's share of the database's file"
	return storage
}

func (*sqlite) Splits(run *results.Run, _ bool) {
	run.Note("No splits or full-page images: SQLite rebalances neighbouring pages and counts neither, so pages allocated are shown instead.")
}

// Settle has nothing to wait for, and ANALYZE would leave a table of its own behind.
func (*sqlite) Settle(context.Context, Table) error { return nil }

// Rebuild copies the table, which fills each index in order as VACUUM does.
// VACUUM itself would rewrite the user's tables too.
func (p *sqlite) Rebuild(ctx context.Context, t Table) (Table, error) {
	rebuilt, err := p.s.Create(ctx, "rebuilt", t.Design)
	if err == nil {
		_, err = p.s.DB.ExecContext(ctx, "INSERT INTO "+rebuilt.Ref+" SELECT * FROM "+t.Ref) //nolint:gosec // our own names
	}
	return rebuilt, err
}

func (*sqlite) Intrude(context.Context, Table, *results.Evidence) Intrusion { return NoIntrusion{} }

// missingFile returns the path of a SQLite database that does not exist yet.
func missingFile(source dsn.Source) string {
	if _, err := os.Lstat(source.File); errors.Is(err, fs.ErrNotExist) {
		return source.File
	}
	return ""
}

// closeAndRemove closes a pool, and removes the SQLite file that opening it
// created, if there is one and nobody has put a table in it.
func closeAndRemove(ctx context.Context, db *sql.DB, newFile string) error {
	empty := false
	if newFile != "" {
		_ = db.QueryRowContext(ctx, "SELECT count(*) = 0 FROM sqlite_schema").Scan(&empty) // in doubt, the file stays
	}
	if err := db.Close(); err != nil || !empty {
		return err
	}
	if err := os.Remove(newFile); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
