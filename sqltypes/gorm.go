package sqltypes

// This is the only file that imports GORM. The types carry these methods
// themselves, so that a query is safe whether or not the plugin is registered.

import (
	"context"
	"database/sql/driver"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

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
	return uuidColumn(db, field, "binary(16)", "blob")
}

// GormDBDataType gives CHAR(36), uuid or TEXT, unless a type: tag says otherwise.
func (UUIDText) GormDBDataType(db *gorm.DB, field *schema.Field) string {
	return uuidColumn(db, field, "char(36)", "text")
}

func uuidColumn(db *gorm.DB, field *schema.Field, standard, sqlite string) string {
	_, tagged := field.TagSettings["TYPE"]
	inherited := field.DataType != schema.Bytes && field.DataType != schema.String // from the key that it refers to
	switch {
	case tagged || inherited:
		return ""
	case db.Name() == "postgres":
		return "uuid"
	case db.Name() == "sqlite":
		return sqlite
	}
	return standard
}

// GormValue binds bytes, or text on PostgreSQL, whose simple protocol refuses
// bytes for a uuid.
func (u UUID) GormValue(_ context.Context, db *gorm.DB) clause.Expr {
	if db.Name() == "postgres" {
		return clause.Expr{SQL: "?", Vars: []any{postgresUUID(u)}}
	}
	return clause.Expr{SQL: "?", Vars: []any{binaryUUID(u)}}
}

// GORM reads bound values again when it builds a subquery. It would expand a
// plain []byte into a list, and call GormValue on a UUID for ever.
type (
	binaryUUID   [16]byte
	postgresUUID [16]byte
)

func (u binaryUUID) Value() (driver.Value, error)   { return u[:], nil }
func (u binaryUUID) String() string                 { return UUID(u).String() }
func (u postgresUUID) Value() (driver.Value, error) { return UUID(u).String(), nil }

// BytesValue is what pgx calls instead of Value where the column is a bytea.
func (u postgresUUID) BytesValue() ([]byte, error) { return u[:], nil }

// CreateClauses makes GORM refuse a row without its key.
func (Snowflake) CreateClauses(f *schema.Field) []clause.Interface { return gormkey.OnCreate(f) }

// QueryClauses makes GORM compare the column only with keys.
func (Snowflake) QueryClauses(f *schema.Field) []clause.Interface { return gormkey.OnQuery(f) }

// UpdateClauses makes GORM compare the column with, and set it to, only keys.
func (Snowflake) UpdateClauses(f *schema.Field) []clause.Interface { return gormkey.OnUpdate(f) }

// DeleteClauses makes GORM compare the column only with keys.
func (Snowflake) DeleteClauses(f *schema.Field) []clause.Interface { return gormkey.OnDelete(f) }

// CreateClauses makes GORM refuse a row without its key.
func (UUID) CreateClauses(f *schema.Field) []clause.Interface { return gormkey.OnCreate(f) }

// QueryClauses makes GORM compare the column only with keys. Without it,
// First(&m, id) would look for 16 integers.
func (UUID) QueryClauses(f *schema.Field) []clause.Interface { return gormkey.OnQuery(f) }

// UpdateClauses makes GORM compare the column with, and set it to, only keys.
func (UUID) UpdateClauses(f *schema.Field) []clause.Interface { return gormkey.OnUpdate(f) }

// DeleteClauses makes GORM compare the column only with keys. Without it,
// Delete(&M{}, id) could remove every row on MySQL.
func (UUID) DeleteClauses(f *schema.Field) []clause.Interface { return gormkey.OnDelete(f) }

// CreateClauses makes GORM refuse a row without its key.
func (UUIDText) CreateClauses(f *schema.Field) []clause.Interface { return gormkey.OnCreate(f) }

// QueryClauses makes GORM compare the column only with keys.
func (UUIDText) QueryClauses(f *schema.Field) []clause.Interface { return gormkey.OnQuery(f) }

// UpdateClauses makes GORM compare the column with, and set it to, only keys.
func (UUIDText) UpdateClauses(f *schema.Field) []clause.Interface { return gormkey.OnUpdate(f) }

// DeleteClauses makes GORM compare the column only with keys.
func (UUIDText) DeleteClauses(f *schema.Field) []clause.Interface { return gormkey.OnDelete(f) }
