package probe

import (
	"context"
	"database/sql"
	"fmt"
	"math"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/engine"
)

func (p *innodb) Storage(ctx context.Context, t Table, e *results.Evidence) results.Storage {
	storage := results.Storage{Indexes: t.blankIndexes("PRIMARY", func(i int) string { return t.Shape.Indexes[i].Name })}
	var rows int64
	err := p.analyze(ctx, t)
	if err == nil {
		err = p.s.DB.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+t.Ref).Scan(&rows)
	}
	if err != nil {
		p.s.gap(e, "sizes, fill or splits", "SELECT and INSERT on the table", err)
		return storage
	}

	storage.DiskBytes = p.fileBytes(ctx, t, e)
	records := recordBytes(t.Shape)
	leaves, err := p.leafPages(ctx, t, storage.Indexes, rows)
	if err != nil {
		p.s.gap(e, "leaf pages, splits, fill or secondary index sizes", "GRANT SELECT ON mysql.innodb_index_stats", err)
		p.allocated(ctx, t, &storage, e)
		return storage
	}

	var total int64
	for i := range storage.Indexes {
		index := &storage.Indexes[i]
		pages := leaves[index.Name]
		index.LeafPages, index.Bytes = &pages, new(pages*p.pageSize)
		if !math.IsNaN(records[i]) {
			index.Fill = new(min(float64(rows)*records[i]/float64(*index.Bytes), 1))
		}
		total += *index.Bytes
	}
	storage.TotalBytes = &total
	e.Sources["leaf_pages"] = "n_leaf_pages in mysql.innodb_index_stats, after ANALYZE TABLE"
	e.Sources["bytes"] = "derived: leaf pages x page size, so without inner pages and reserved extents; the primary key holds the rows"
	e.Sources["total_bytes"] = "the leaf pages of every index, and so the rows; without inner pages and reserved extents"
	e.Sources["fill"] = "derived: live rows x record size / leaf bytes"
	return storage
}

// leafPages reads each index's leaves, and refuses a count that cannot hold the
// rows. Where ANALYZE reads a small index in full, MariaDB 10.11 leaves
// n_leaf_pages at 1, and the size of the sample is the number of leaves.
func (p *innodb) leafPages(ctx context.Context, t Table, indexes []results.Index, rows int64) (map[string]int64, error) {
	leaves, err := pairs[int64](ctx, p.s.DB, `SELECT index_name, MAX(IF(stat_name = 'n_leaf_pages', stat_value, sample_size))
		FROM mysql.innodb_index_stats WHERE database_name = ? AND table_name = ? GROUP BY index_name`, t.Schema, t.Name)
	if err != nil {
		return nil, err
	}
	const leastShare = 0.8 // of the expected bytes, since a copy's values vary in length
	for i, record := range recordBytes(t.Shape) {
		if index := indexes[i]; leaves[index.Name] == 0 || float64(leaves[index.Name]*p.pageSize) < leastShare*float64(rows)*record {
			return nil, fmt.Errorf("mysql.innodb_index_stats gives the index %s too few pages to hold its rows", index.Name)
		}
	}
	return leaves, nil
}

// analyze refreshes the statistics. ANALYZE reports its failures as rows.
func (p *innodb) analyze(ctx context.Context, t Table) error {
	return engine.EachRow(ctx, p.s.DB, "ANALYZE NO_WRITE_TO_BINLOG TABLE "+t.Ref, nil, func(rows *sql.Rows) error {
		var table, op, kind, text string
		if err := rows.Scan(&table, &op, &kind, &text); err != nil {
			return err
		}
		if kind == "error" || kind == "Error" {
			return fmt.Errorf("ANALYZE TABLE: %s", text)
		}
		return nil
	})
}

// allocated reads the two sizes that any user may see.
func (p *innodb) allocated(ctx context.Context, t Table, storage *results.Storage, e *results.Evidence) {
	var data, total int64
	err := p.s.DB.QueryRowContext(ctx, `SELECT DATA_LENGTH, DATA_LENGTH + INDEX_LENGTH FROM information_schema.TABLES
		WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?`, t.Schema, t.Name).Scan(&data, &total)
	if err != nil {
		p.s.gap(e, "sizes", "SELECT on the table", err)
		return
	}
	storage.Indexes[0].Bytes, storage.TotalBytes = &data, &total
	e.Sources["bytes"] = "DATA_LENGTH in information_schema.TABLES"
	e.Sources["total_bytes"] = "DATA_LENGTH + INDEX_LENGTH in information_schema.TABLES: all pages, and reserved extents"
	e.Note("Sizes include reserved extents, which can overstate them by a third.")
}

// fileBytes reads the size of the table's own file. It also holds the inner
// pages, and the extents that InnoDB has reserved for growth.
func (p *innodb) fileBytes(ctx context.Context, t Table, e *results.Evidence) (bytes *int64) {
	view := "information_schema.INNODB_TABLESPACES"
	if p.s.Engine == engine.MariaDB {
		view = "information_schema.INNODB_SYS_TABLESPACES"
	}
	// The schema's name is encoded there, and the table's is ours alone.
	err := p.s.DB.QueryRowContext(ctx, "SELECT MAX(FILE_SIZE) FROM "+view+" WHERE NAME LIKE ?", "%/"+t.Name).Scan(&bytes)
	switch {
	case err != nil:
		p.s.gap(e, "size on disk", "GRANT PROCESS ON *.*", err)
	case bytes == nil:
		e.Note("No size on disk: the table has no file of its own.")
	default:
		e.Sources["disk_bytes"] = "FILE_SIZE in " + view + ": with inner pages and reserved extents"
	}
	return bytes
}
