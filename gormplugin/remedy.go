package gormplugin

import (
	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/gormkey"
)

// retype says what to do about a column that does not suit its field.
func retype(stmt *gorm.Statement, column *gormkey.Column, f form, live liveColumn) string {
	engine := engineOf(stmt)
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
	return engine.alter(quotedTable(stmt), stmt.Quote(column.DBName), f.column(engine), live) // the right kind, but the wrong size
}

func stopAutoIncrement(stmt *gorm.Statement, column *gormkey.Column, live liveColumn) string {
	return engineOf(stmt).stopAutoIncrement(quotedTable(stmt), stmt.Quote(column.DBName), live)
}
