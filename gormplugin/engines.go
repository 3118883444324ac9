package gormplugin

import (
	"fmt"
	"strings"

	"gorm.io/gorm"
)

// An engine holds what differs between databases, for upserts and the schema
// check. The zero engine has standard upserts, and tables that cannot be read.
type engine struct {
	// duplicateKey means that upserts are ON DUPLICATE KEY UPDATE. That acts on any
	// unique index, has no "excluded" row, and counts affected rows its own way.
	duplicateKey bool
	// freshRead wraps a SELECT so that it sees the row that an upsert just met.
	freshRead string

	// GORM's migrator would miss SQLite's rowid keys and UNIQUE constraints, and
	// cannot tell a partial index. So the catalog is asked.
	columnsQuery string // yields name, type, whether it auto-increments, whether it is NOT NULL
	uniqueQuery  string // yields index, column; the column is NULL for an expression

	sizeless   bool   // columns enforce no length or width
	nativeUUID bool   // a uuid column takes bytes too; MariaDB's reads a parameter as text
	bytesType  string // the column for bytes; empty for BINARY(n)

	// These return remedies. The names are quoted.
	alter             func(table, column, dataType string, live liveColumn) string
	stopAutoIncrement func(table, column string, live liveColumn) string
}

var engines = map[string]engine{"mysql": mysql, "postgres": postgres, "sqlite": sqlite}

func engineOf(stmt *gorm.Statement) engine { return engines[stmt.Name()] }

var mysql = engine{
	duplicateKey: true,
	freshRead:    "(? LOCK IN SHARE MODE)", // a transaction's snapshot can be older than the row
	columnsQuery: `SELECT column_name, column_type, extra LIKE '%auto_increment%', is_nullable = 'NO' FROM information_schema.columns
		WHERE table_schema = COALESCE(NULLIF(@schema, ''), DATABASE()) AND table_name = @table`,
	uniqueQuery: `SELECT index_name, column_name FROM information_schema.statistics
		WHERE table_schema = COALESCE(NULLIF(@schema, ''), DATABASE()) AND table_name = @table AND non_unique = 0`,
	alter: alterMySQL,
	stopAutoIncrement: func(table, column string, live liveColumn) string {
		return alterMySQL(table, column, strings.ToUpper(live.dataType), live)
	},
}

func alterMySQL(table, column, dataType string, live liveColumn) string {
	if live.notNull {
		dataType += " NOT NULL"
	}
	return fmt.Sprintf("with foreign_key_checks = 0 (and, to change its size, its foreign keys dropped meanwhile), run: ALTER TABLE %s MODIFY %s %s", table, column, dataType)
}

var postgres = engine{
	columnsQuery: `SELECT attname, CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod) ELSE format_type(atttypid, atttypmod) END,
			attidentity <> '' OR COALESCE(pg_get_expr(adbin, adrelid) LIKE 'nextval(%', false), attnotnull
		FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
		WHERE attrelid = to_regclass(@quoted) AND attnum > 0 AND NOT attisdropped`,
	uniqueQuery: `SELECT indexrelid::text, attname FROM pg_index CROSS JOIN generate_series(0, indnkeyatts - 1) AS n
		LEFT JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[n])
		WHERE indrelid = to_regclass(@quoted) AND indisunique AND indpred IS NULL`,
	nativeUUID: true,
	bytesType:  "bytea",
	alter: func(table, column, dataType string, _ liveColumn) string {
		return fmt.Sprintf("run: ALTER TABLE %s ALTER COLUMN %s TYPE %s", table, column, dataType)
	},
	stopAutoIncrement: func(table, column string, _ liveColumn) string {
		return fmt.Sprintf("run: ALTER TABLE %s ALTER COLUMN %s DROP IDENTITY IF EXISTS, ALTER COLUMN %[2]s DROP DEFAULT", table, column)
	},
}

var sqlite = engine{
	columnsQuery: `SELECT name, type, pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(@table) WHERE origin = 'pk'), "notnull"
		FROM pragma_table_info(@table)`,
	uniqueQuery: `SELECT i.name, c.name FROM pragma_index_list(@table) i, pragma_index_info(i.name) c WHERE i."unique" AND NOT i.partial`,
	sizeless:    true,
	bytesType:   "BLOB",
	alter:       alterSQLite,
	stopAutoIncrement: func(table, column string, live liveColumn) string { // only INTEGER makes a rowid
		return alterSQLite(table, column, "BIGINT", live) + `, and tag a plain integer field gorm:"type:bigint"`
	},
}

func alterSQLite(_, column, dataType string, _ liveColumn) string {
	return fmt.Sprintf("SQLite cannot alter a column, so copy the rows into a new table with %s %s NOT NULL", column, dataType)
}
