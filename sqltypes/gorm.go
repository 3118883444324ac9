package sqltypes

// The key types have GORM's methods themselves, so that a query is safe whether
// or not the plugin is registered.

import (
	"context"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/gormkey"
)

// ErrUnassigned means that GORM was about to insert a row without its key.
var ErrUnassigned = gormkey.ErrUnassigned

// GormDataType gives a plain BIGINT. GORM would make an "int" key auto-increment.
func (Snowflake) GormDataType() string { return "bigint" }

// GormDataType tells GORM that the key is binary.
func (UUID) GormDataType() string { return string(schema.Bytes) }

// GormDataType tells GORM that the key is text.
func (UUIDText) GormDataType() string { return string(schema.String) }

// GormDBDataType gives BINARY(16), uuid or BLOB, unless a type: tag says otherwise.
func (UUID) GormDBDataType(db *gorm.DB, field *schema.Field) string {
	return unlessTagged(field, engine.KeysOf(db.Name()).UUID)
}

// GormDBDataType gives CHAR(36), uuid or TEXT, unless a type: tag says otherwise.
func (UUIDText) GormDBDataType(db *gorm.DB, field *schema.Field) string {
	return unlessTagged(field, engine.KeysOf(db.Name()).UUIDText)
}

// unlessTagged returns "", which leaves the choice to GORM, for a field that
// has a type: tag or refers to a key that has one.
func unlessTagged(field *schema.Field, column string) string {
	_, tagged := field.TagSettings["TYPE"]
	inherited := field.DataType != schema.Bytes && field.DataType != schema.String
	if tagged || inherited {
		return ""
	}
	return column
}

// GormValue binds the key as one value: bytes, or a uuid on PostgreSQL.
func (u UUID) GormValue(_ context.Context, db *gorm.DB) clause.Expr {
	return clause.Expr{SQL: "?", Vars: []any{parameter(driverOf(db), u)}}
}

// CreateClauses makes GORM refuse a row without its key.
func (Snowflake) CreateClauses(f *schema.Field) []clause.Interface { return gormkey.OnCreate(f) }

// QueryClauses makes GORM compare the column only with keys.
func (Snowflake) QueryClauses(f *schema.Field) []clause.Interface { return gormkey.OnQuery(f) }

// UpdateClauses makes GORM compare the column with, and set it to, only keys.
func (Snowflake) UpdateClauses(f *schema.Field) []clause.Interface { return gormkey.OnUpdate(f) }

// DeleteClauses makes GORM compare the column only with keys.
func (Snowflake) DeleteClauses(f *schema.Field) []clause.Interface { return gormkey.OnDelete(f) }

// CreateClauses makes GORM refuse a row without its key.
func (UUID) CreateClauses(f *schema.Field) []clause.Interface { return onCreateUUID(f) }

// QueryClauses makes GORM compare the column only with keys. Without it,
// First(&m, id) would look for 16 integers.
func (UUID) QueryClauses(f *schema.Field) []clause.Interface { return gormkey.OnQuery(f) }

// UpdateClauses makes GORM compare the column with, and set it to, only keys.
func (UUID) UpdateClauses(f *schema.Field) []clause.Interface { return gormkey.OnUpdate(f) }

// DeleteClauses makes GORM compare the column only with keys. Without it,
// Delete(&M{}, id) could remove every row on MySQL.
func (UUID) DeleteClauses(f *schema.Field) []clause.Interface { return gormkey.OnDelete(f) }

// CreateClauses makes GORM refuse a row without its key.
func (UUIDText) CreateClauses(f *schema.Field) []clause.Interface { return onCreateUUID(f) }

// QueryClauses makes GORM compare the column only with keys.
func (UUIDText) QueryClauses(f *schema.Field) []clause.Interface { return gormkey.OnQuery(f) }

// UpdateClauses makes GORM compare the column with, and set it to, only keys.
func (UUIDText) UpdateClauses(f *schema.Field) []clause.Interface { return gormkey.OnUpdate(f) }

// DeleteClauses makes GORM compare the column only with keys.
func (UUIDText) DeleteClauses(f *schema.Field) []clause.Interface { return gormkey.OnDelete(f) }
