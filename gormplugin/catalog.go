package gormplugin

import (
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// A liveColumn is a column as the database has it.
type liveColumn struct {
	dataType               string // in lower case, with its length
	autoIncrement, notNull bool
}

// liveColumns returns the columns of the statement's table, by name in lower case.
func liveColumns(stmt *gorm.Statement) (map[string]liveColumn, error) {
	columns := map[string]liveColumn{}
	return columns, askCatalog(stmt, engineOf(stmt).columnsQuery, func(rows *sql.Rows) error {
		var name string
		var c liveColumn
		err := rows.Scan(&name, &c.dataType, &c.autoIncrement, &c.notNull)
		c.dataType = strings.ToLower(c.dataType)
		columns[strings.ToLower(name)] = c
		return err
	})
}

// liveUniqueKeys returns the table's unique indexes on plain columns and all rows.
func liveUniqueKeys(stmt *gorm.Statement) ([]uniqueKey, error) {
	indexes := map[string][]string{}
	err := askCatalog(stmt, engineOf(stmt).uniqueQuery, func(rows *sql.Rows) error {
		var index string
		var column sql.NullString
		err := rows.Scan(&index, &column)
		indexes[index] = append(indexes[index], column.String)
		return err
	})
	var all []uniqueKey
	for _, index := range slices.Sorted(maps.Keys(indexes)) {
		if columns := indexes[index]; !slices.Contains(columns, "") {
			all = append(all, uniqueKey{columns: columns})
		}
	}
	return all, err
}

func askCatalog(stmt *gorm.Statement, question string, scan func(*sql.Rows) error) error {
	if question == "" {
		return fmt.Errorf("cannot read the tables of %s; only MySQL, MariaDB, PostgreSQL and SQLite are supported", stmt.Name())
	}
	quoted := quotedTable(stmt)
	schema, _, qualified := strings.Cut(quoted, ".")
	if !qualified {
		schema = ""
	}
	names := map[string]any{"quoted": quoted, "schema": strings.Trim(schema, "`"), "table": stmt.Table}
	return query(stmt, clause.NamedExpr{SQL: strings.Join(strings.Fields(question), " "), Vars: []any{names}}, scan)
}

func quotedTable(stmt *gorm.Statement) string {
	if stmt.TableExpr != nil {
		return stmt.TableExpr.SQL
	}
	return stmt.Quote(stmt.Table)
}

// query runs on the statement's own connection, and is logged as it is. It goes
// around the callbacks, which could send it to a replica or hide deleted rows.
func query(stmt *gorm.Statement, e clause.Expression, scan func(*sql.Rows) error) (err error) {
	q := &gorm.Statement{DB: stmt.DB, Context: stmt.Context, Schema: stmt.Schema, Table: stmt.Table, TableExpr: stmt.TableExpr}
	e.Build(q)
	began, found := time.Now(), int64(0)
	defer func() { stmt.Logger.Trace(q.Context, began, func() (string, int64) { return explain(q), found }, err) }()

	rows, err := stmt.ConnPool.QueryContext(q.Context, q.SQL.String(), q.Vars...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for ; rows.Next(); found++ {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
