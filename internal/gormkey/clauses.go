package gormkey

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// OnCreate returns a key field's clauses for inserts.
func OnCreate(field *schema.Field) []clause.Interface {
	return modify(field, func(c *Column, stmt *gorm.Statement) {
		if stmt.SQL.Len() == 0 && stmt.Error == nil {
			_ = stmt.AddError(c.CheckCreate(stmt))
		}
	})
}

// OnQuery returns a key field's clauses for queries.
func OnQuery(field *schema.Field) []clause.Interface {
	return modify(field, func(c *Column, stmt *gorm.Statement) { c.RepairWhere(stmt) })
}

// OnUpdate returns a key field's clauses for updates.
func OnUpdate(field *schema.Field) []clause.Interface {
	return modify(field, func(c *Column, stmt *gorm.Statement) {
		c.RepairWhere(stmt)
		c.RepairSet(stmt)
	})
}

// OnDelete returns a key field's clauses for deletes.
func OnDelete(field *schema.Field) []clause.Interface {
	return modify(field, func(c *Column, stmt *gorm.Statement) {
		if !c.RepairWhere(stmt) || stmt.SQL.Len() == 0 {
			return
		}
		// A soft-delete field that is declared before the key has built its
		// UPDATE already, from the conditions as they were.
		if _, soft := stmt.Clauses["UPDATE"]; soft {
			stmt.SQL.Reset()
			stmt.Vars = nil
			stmt.Build(stmt.Callback().Update().Clauses...)
		}
	})
}

func modify(field *schema.Field, change func(*Column, *gorm.Statement)) []clause.Interface {
	if field.Serializer != nil || field.Schema.FieldsByDBName[field.DBName] != field {
		return nil // it is stored in another form, ignored, or hidden by another field
	}
	return []clause.Interface{modifier{NewColumn(field, field.IndirectFieldType), change}}
}

// A modifier is a clause that adds no SQL, and changes the statement instead.
type modifier struct {
	column *Column
	change func(*Column, *gorm.Statement)
}

func (m modifier) ModifyStatement(stmt *gorm.Statement) { m.change(m.column, stmt) }
func (modifier) Name() string                           { return "" }
func (modifier) Build(clause.Builder)                   {}
func (modifier) MergeClause(*clause.Clause)             {}
