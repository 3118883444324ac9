package sqltypes

// The typed keys have the GORM methods of their plain types.

import (
	"context"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// GormDataType is [Snowflake.GormDataType].
func (s SnowflakeOf[E]) GormDataType() string { return Snowflake(s).GormDataType() }

// CreateClauses is [Snowflake.CreateClauses].
func (s SnowflakeOf[E]) CreateClauses(f *schema.Field) []clause.Interface {
	return Snowflake(s).CreateClauses(f)
}

// QueryClauses is [Snowflake.QueryClauses].
func (s SnowflakeOf[E]) QueryClauses(f *schema.Field) []clause.Interface {
	return Snowflake(s).QueryClauses(f)
}

// UpdateClauses is [Snowflake.UpdateClauses].
func (s SnowflakeOf[E]) UpdateClauses(f *schema.Field) []clause.Interface {
	return Snowflake(s).UpdateClauses(f)
}

// DeleteClauses is [Snowflake.DeleteClauses].
func (s SnowflakeOf[E]) DeleteClauses(f *schema.Field) []clause.Interface {
	return Snowflake(s).DeleteClauses(f)
}

// GormDataType is [UUID.GormDataType].
func (u UUIDOf[E]) GormDataType() string { return UUID(u).GormDataType() }

// GormDBDataType is [UUID.GormDBDataType].
func (u UUIDOf[E]) GormDBDataType(db *gorm.DB, f *schema.Field) string {
	return UUID(u).GormDBDataType(db, f)
}

// GormValue is [UUID.GormValue].
func (u UUIDOf[E]) GormValue(_ context.Context, db *gorm.DB) clause.Expr {
	return clause.Expr{SQL: "?", Vars: []any{parameter(driverOf(db), u)}}
}

// CreateClauses is [UUID.CreateClauses].
func (u UUIDOf[E]) CreateClauses(f *schema.Field) []clause.Interface { return UUID(u).CreateClauses(f) }

// QueryClauses is [UUID.QueryClauses].
func (u UUIDOf[E]) QueryClauses(f *schema.Field) []clause.Interface { return UUID(u).QueryClauses(f) }

// UpdateClauses is [UUID.UpdateClauses].
func (u UUIDOf[E]) UpdateClauses(f *schema.Field) []clause.Interface { return UUID(u).UpdateClauses(f) }

// DeleteClauses is [UUID.DeleteClauses].
func (u UUIDOf[E]) DeleteClauses(f *schema.Field) []clause.Interface { return UUID(u).DeleteClauses(f) }

// GormDataType is [UUIDText.GormDataType].
func (u UUIDTextOf[E]) GormDataType() string { return UUIDText(u).GormDataType() }

// GormDBDataType is [UUIDText.GormDBDataType].
func (u UUIDTextOf[E]) GormDBDataType(db *gorm.DB, f *schema.Field) string {
	return UUIDText(u).GormDBDataType(db, f)
}

// CreateClauses is [UUIDText.CreateClauses].
func (u UUIDTextOf[E]) CreateClauses(f *schema.Field) []clause.Interface {
	return UUIDText(u).CreateClauses(f)
}

// QueryClauses is [UUIDText.QueryClauses].
func (u UUIDTextOf[E]) QueryClauses(f *schema.Field) []clause.Interface {
	return UUIDText(u).QueryClauses(f)
}

// UpdateClauses is [UUIDText.UpdateClauses].
func (u UUIDTextOf[E]) UpdateClauses(f *schema.Field) []clause.Interface {
	return UUIDText(u).UpdateClauses(f)
}

// DeleteClauses is [UUIDText.DeleteClauses].
func (u UUIDTextOf[E]) DeleteClauses(f *schema.Field) []clause.Interface {
	return UUIDText(u).DeleteClauses(f)
}
