package engine

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/schema"
)

// A FollowingCounter describes a counter that moves past every key that is
// inserted: AUTO_INCREMENT, or SQLite's rowid. A sequence does not.
type FollowingCounter struct {
	// Draw, in the place of a key, takes the counter's next. Drawn then yields the
	// first key that the statement stored in that way, or 0, and the step to the
	// next. Both are empty where [Engine.HoldTable] keeps other writers out, so
	// that the holder may use the keys from [Engine.NextKey] on.
	Draw, Drawn string

	hold string // the first words of the insert of no rows that HoldTable runs
	next func(ctx context.Context, e *Engine, q Querier, table schema.Name, column string) (int64, error)
}

// HoldTable keeps the table's definition as it is until the transaction ends.
// It needs no privilege but INSERT. The engine must have a FollowingCounter.
func (e *Engine) HoldTable(ctx context.Context, tx Querier, table schema.Name, column string) error {
	_, err := tx.ExecContext(ctx, e.Following.hold+e.QuoteName(table)+" ("+e.Quote(column)+") SELECT NULL LIMIT 0")
	return err
}

// NextKey returns about where the column's counter stands, or 0 if it has none.
// It is 1 if the counter shows no use, and 2 for a role that may not find out.
// The engine must have a FollowingCounter.
func (e *Engine) NextKey(ctx context.Context, q Querier, table schema.Name, column string) (int64, error) {
	return e.Following.next(ctx, e, q, table, column)
}

var mysqlFollowing = &FollowingCounter{
	Draw:  "NULLIF(LAST_INSERT_ID(0), 0)", // a NULL that also forgets the previous statement's key
	Drawn: "SELECT LAST_INSERT_ID(), @@auto_increment_increment",
	hold:  "INSERT IGNORE INTO ", // without IGNORE, each column would need a default
	next:  mysqlNextKey,
}

func mysqlNextKey(ctx context.Context, e *Engine, q Querier, table schema.Name, column string) (int64, error) {
	definition, err := e.ReadDefinition(ctx, q, table)
	counts := slices.Contains(definition.Column(column), "AUTO_INCREMENT")
	if Denied(err) { // as to a role whose grants name columns
		var rows []Row
		rows, err = Rows(ctx, q, "SHOW COLUMNS FROM "+e.QuoteName(table))
		for _, r := range rows {
			counts = counts || strings.EqualFold(r.Text("Field"), column) && strings.Contains(r.Text("Extra"), "auto_increment")
		}
	}
	if err != nil || !counts {
		return 0, err
	}
	if strings.Contains(definition.Options, "ENGINE=") { // MySQL's ANSI mode hides them
		return max(clamped(definition.Counter), 1), nil
	}
	next, err := afterGreatest(ctx, q, "SELECT MAX("+e.Quote(column)+") FROM "+e.QuoteName(table))
	if Denied(err) {
		return 2, nil
	}
	return next, err
}

// ReadDefinition shows a MySQL table as it is. The information_schema, and SHOW
// COLUMNS with it, shows a transaction its snapshot, and starts one if there is none.
func (e *Engine) ReadDefinition(ctx context.Context, q Querier, table schema.Name) (ddl.MySQLTable, error) {
	// Only MariaDB runs the comment. Some of its modes hide AUTO_INCREMENT.
	rows, err := Rows(ctx, q, "/*M! SET STATEMENT sql_mode = '' FOR */ SHOW CREATE TABLE "+e.QuoteName(table))
	if err != nil {
		return ddl.MySQLTable{}, err
	}
	if len(rows) == 0 {
		return ddl.MySQLTable{}, sql.ErrNoRows
	}
	return ddl.ParseMySQL(rows[0].Text("Create Table")), nil // empty for a view
}

var sqliteFollowing = &FollowingCounter{hold: "INSERT INTO ", next: sqliteNextKey}

// sqliteKeyFacts has no row for a missing table. Any primary key but the rowid has an index.
const sqliteKeyFacts = `
	SELECT max(c.pk > 0 AND c.name = t.key COLLATE NOCASE)
			AND NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name, t.schema) WHERE origin = 'pk') AS is_rowid,
		EXISTS (SELECT 1 FROM pragma_table_info('sqlite_sequence', t.schema)) AS has_sequences
	FROM (SELECT ? AS schema, ? AS name, ? AS key) AS t, pragma_table_info(t.name, t.schema) AS c GROUP BY t.name`

func sqliteNextKey(ctx context.Context, e *Engine, q Querier, table schema.Name, column string) (int64, error) {
	facts, err := Rows(ctx, q, sqliteKeyFacts, sql.NullString{String: table.Schema, Valid: table.Schema != ""}, table.Name, column)
	if err != nil || len(facts) > 0 && !facts[0].Flag("is_rowid") {
		return 0, err
	}
	greatest := "SELECT max(" + e.Quote(column) + ") FROM " + e.QuoteName(table) // which reports a missing table
	if len(facts) == 0 || !facts[0].Flag("has_sequences") {
		return afterGreatest(ctx, q, greatest)
	}
	sequences := e.QuoteName(schema.Name{Schema: table.Schema, Name: "sqlite_sequence"})
	return afterGreatest(ctx, q, greatest+" UNION ALL SELECT seq FROM "+sequences+" WHERE name = ? COLLATE NOCASE", table.Name)
}

// afterGreatest returns the first positive number above all that a query yields.
func afterGreatest(ctx context.Context, q Querier, query string, args ...any) (int64, error) {
	rows, err := Rows(ctx, q, query, args...)
	var greatest int64
	for _, r := range rows {
		greatest = max(greatest, clamped(r.values[0].String))
	}
	return min(greatest, math.MaxInt64-1) + 1, err
}

// clamped returns the nearest int64, or 0 for an empty text.
func clamped(number string) int64 {
	n, _ := strconv.ParseInt(number, 10, 64)
	return n
}
