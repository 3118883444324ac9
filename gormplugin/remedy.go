package gormplugin

import (
	"fmt"
	"strings"

	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/gormkey"
)

// retype says what to do about a column that does not suit its field.
func retype(stmt *gorm.Statement, column *gormkey.Column, f form, live liveColumn) string {
	engine := stmt.Name()
	asText, asBytes := form{kind: textForm, size: 36, uuid: true}, form{kind: binaryForm, size: 16}
	wasInteger := form{kind: integerForm}.fits(engine, live.dataType)
	switch {
	case f.uuid && f.kind == binaryForm && asText.fits(engine, live.dataType):
		return "declare the field as sqltypes.UUIDText"
	case f.uuid && f.kind == textForm && asBytes.fits(engine, live.dataType):
		return "declare the field as sqltypes.UUID"
	case f.kind != integerForm && wasInteger:
		return "use sqltypes.Snowflake, which keeps the old rows' keys"
	case !(form{kind: f.kind}).fits(engine, live.dataType):
		return "convert the rows into a new column of that type, or change the field's type"
	}
	return alter(stmt, column, f.column(engine), live) // the right kind, but the wrong size
}

func stopAutoIncrement(stmt *gorm.Statement, column *gormkey.Column, live liveColumn) string {
	if stmt.Name() == "postgres" {
		return fmt.Sprintf("run: ALTER TABLE %s ALTER COLUMN %s DROP IDENTITY IF EXISTS, ALTER COLUMN %[2]s DROP DEFAULT",
			quotedTable(stmt), stmt.Quote(column.DBName))
	}
	if stmt.Name() == "sqlite" { // where only INTEGER makes a rowid
		return alter(stmt, column, "BIGINT", live) + `, and tag a plain integer field gorm:"type:bigint"`
	}
	return alter(stmt, column, strings.ToUpper(live.dataType), live)
}

func alter(stmt *gorm.Statement, column *gormkey.Column, dataType string, live liveColumn) string {
	table, name := quotedTable(stmt), stmt.Quote(column.DBName)
	switch stmt.Name() {
	case "postgres":
		return fmt.Sprintf("run: ALTER TABLE %s ALTER COLUMN %s TYPE %s", table, name, dataType)
	case "sqlite":
		return fmt.Sprintf("SQLite cannot alter a column, so copy the rows into a new table with %s %s NOT NULL", name, dataType)
	}
	if live.notNull {
		dataType += " NOT NULL"
	}
	return fmt.Sprintf("with foreign_key_checks = 0 (and, to change its size, its foreign keys dropped meanwhile), run: ALTER TABLE %s MODIFY %s %s", table, name, dataType)
}
