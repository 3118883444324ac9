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

// A catalog asks one engine about a table. GORM's migrator would miss SQLite's
// rowid keys and UNIQUE constraints, and cannot tell a partial index.
type catalog struct {
	columns string // yields name, type, whether it auto-increments, whether it is NOT NULL
	unique  string // yields index, column; the column is NULL for an expression
}

var catalogs = map[string]catalog{
	"mysql": {
		columns: `SELECT column_name, column_type, extra LIKE '%auto_increment%', is_nullable = 'NO' FROM information_schema.columns
			WHERE table_schema = COALESCE(NULLIF(@schema, ''), DATABASE()) AND table_name = @table`,
		unique: `SELECT index_name, column_name FROM information_schema.statistics
			WHERE table_schema = COALESCE(NULLIF(@schema, ''), DATABASE()) AND table_name = @table AND non_unique = 0`,
	},
	"postgres": {
		columns: `SELECT attname, CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod) ELSE format_type(atttypid, atttypmod) END,
				attidentity <> '' OR COALESCE(pg_get_expr(adbin, adrelid) LIKE 'nextval(%', false), attnotnull
			FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
			WHERE attrelid = to_regclass(@quoted) AND attnum > 0 AND NOT attisdropped`,
		unique: `SELECT indexrelid::text, attname FROM pg_index CROSS JOIN generate_series(0, indnkeyatts - 1) AS n
			LEFT JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[n])
			WHERE indrelid = to_regclass(@quoted) AND indisunique AND indpred IS NULL`,
	},
	"sqlite": {
		columns: `SELECT name, type, pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(@table) WHERE origin = 'pk'), "notnull"
			FROM pragma_table_info(@table)`,
		unique: `SELECT i.name, c.name FROM pragma_index_list(@table) i, pragma_index_info(i.name) c WHERE i."unique" AND NOT i.partial`,
	},
}

// A liveColumn is a column as the database has it.
type liveColumn struct {
	dataType               string // in lower case, with its length
	autoIncrement, notNull bool
}

// liveColumns returns the columns of the statement's table, by name in lower case.
func liveColumns(stmt *gorm.Statement) (map[string]liveColumn, error) {
	columns := map[string]liveColumn{}
	return columns, askCatalog(stmt, catalogs[stmt.Name()].columns, func(rows *sql.Rows) error {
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
	err := askCatalog(stmt, catalogs[stmt.Name()].unique, func(rows *sql.Rows) error {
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
