package sqltypes

import (
	"cmp"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/internal/engine"
)

// GormDBDataType gives BIGINT UNSIGNED to a foreign key whose parent has that
// type, as GORM's uint keys do on MySQL, where the two must match. On SQLite
// it keeps an INTEGER column, since AutoMigrate would rebuild the table, and lose
// its triggers. It leaves any other column to [Snowflake.GormDataType].
func (s Snowflake) GormDBDataType(db *gorm.DB, field *schema.Field) string {
	if db.Name() == engine.SQLite.Name && string(field.DataType) == s.GormDataType() && !field.PrimaryKey && isDeclaredInteger(db, field) {
		return "integer"
	}
	if db.Name() != engine.MySQL.Name || string(field.DataType) != s.GormDataType() {
		return ""
	}
	parent := parentKey(field)
	if parent == nil {
		return ""
	}
	stmt := db.Statement
	rows, err := stmt.ConnPool.QueryContext(stmt.Context, "SELECT "+stmt.Quote(parent.DBName)+" FROM "+stmt.Quote(parent.Schema.Table)+" LIMIT 0")
	if err != nil { // the parent's table does not exist yet
		return ""
	}
	defer rows.Close()
	if types, _ := rows.ColumnTypes(); rows.Err() == nil && len(types) == 1 && types[0].DatabaseTypeName() == "UNSIGNED BIGINT" {
		return "bigint unsigned"
	}
	return ""
}

// GormDBDataType is [Snowflake.GormDBDataType].
func (s SnowflakeOf[E]) GormDBDataType(db *gorm.DB, f *schema.Field) string {
	return Snowflake(s).GormDBDataType(db, f)
}

// parentKey returns the key that a field refers to, or nil.
func parentKey(field *schema.Field) *schema.Field {
	relations := &field.Schema.Relationships
	relations.Mux.RLock()
	defer relations.Mux.RUnlock()
	for _, relation := range relations.Relations {
		for _, ref := range relation.References {
			if ref.ForeignKey == field && ref.PrimaryKey != nil && relation.Polymorphic == nil {
				return ref.PrimaryKey
			}
		}
	}
	return nil
}

// isDeclaredInteger reports whether the field has a column of SQLite's type INTEGER.
func isDeclaredInteger(db *gorm.DB, field *schema.Field) (is bool) {
	stmt := db.Statement
	const query = "SELECT lower(type) = 'integer' FROM pragma_table_info(?) WHERE name = ? COLLATE NOCASE"
	return stmt.ConnPool.QueryRowContext(stmt.Context, query, cmp.Or(stmt.Table, field.Schema.Table), field.DBName).Scan(&is) == nil && is
}
