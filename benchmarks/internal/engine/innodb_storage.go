package engine

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/keywright/keywright/benchmarks/internal/results"
)

func (p *innodb) Storage(ctx context.Context, t Table, e *results.Evidence) results.Storage {
	storage := results.Storage{Indexes: blankIndexes("PRIMARY", "")}
	var rows, parents int64
	err := p.analyze(ctx, t)
	if err == nil {
		err = p.s.DB.QueryRowContext(ctx, "SELECT COUNT(*), COUNT(parent_id) FROM "+t.Ref).Scan(&rows, &parents)
	}
	if err != nil {
		p.s.gap(e, "sizes, fill or splits", "SELECT and INSERT on the table", err)
		return storage
	}

	leaves, err := pairs[int64](ctx, p.s.DB, `SELECT index_name, stat_value FROM mysql.innodb_index_stats
		WHERE database_name = ? AND table_name = ? AND stat_name = 'n_leaf_pages'`, t.Schema, t.Name)
	if err == nil && len(leaves) != len(storage.Indexes) {
		err = fmt.Errorf("mysql.innodb_index_stats lists %d of the table's %d indexes", len(leaves), len(storage.Indexes))
	}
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
		index.Fill = new(float64(recordBytes(t.Key, index.Column, rows, parents)) / float64(*index.Bytes))
		total += *index.Bytes
	}
	storage.TotalBytes = &total
	e.Sources["leaf_pages"] = "n_leaf_pages in mysql.innodb_index_stats, after ANALYZE TABLE"
	e.Sources["bytes"] = "derived: leaf pages x page size, so without inner pages and reserved extents; the primary key holds the rows"
	e.Sources["total_bytes"] = "the sum of the indexes"
	e.Sources["fill"] = "derived: live rows x record size / leaf bytes"
	return storage
}

// analyze refreshes the statistics. ANALYZE reports its failures as rows.
func (p *innodb) analyze(ctx context.Context, t Table) error {
	return eachRow(ctx, p.s.DB, func(rows *sql.Rows) error {
		var table, op, kind, text string
		if err := rows.Scan(&table, &op, &kind, &text); err != nil {
			return err
		}
		if kind == "error" || kind == "Error" {
			return fmt.Errorf("ANALYZE TABLE: %s", text)
		}
		return nil
	}, "ANALYZE NO_WRITE_TO_BINLOG TABLE "+t.Ref)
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
	e.Sources["total_bytes"] = "DATA_LENGTH + INDEX_LENGTH in information_schema.TABLES"
	e.Note("Sizes include reserved extents, which can overstate them by a third.")
}

// recordBytes adds up an index's leaf records in the DYNAMIC row format.
// Parents counts the rows whose parent_id is not NULL.
func recordBytes(key KeyType, column string, rows, parents int64) int64 {
	const (
		header      = 5
		nullBitmap  = 1
		transaction = 6 + 7 // its id and the roll pointer
		eightBytes  = 8     // BIGINT and DATETIME(6)
		payload     = 1 + 100
	)
	width := innodbKeys[key].bytes
	switch column {
	case "id":
		return rows*(header+nullBitmap+width+transaction+2*eightBytes+payload) + parents*width
	case "parent_id":
		return rows*(header+nullBitmap+width) + parents*width
	}
	return rows * (header + eightBytes + width)
}
