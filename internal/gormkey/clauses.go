package gormkey

import (
	"context"
	"reflect"
	"sync/atomic"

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
//
// GORM calls it once, while it parses the model and before it shares the schema
// with any other goroutine. That is the only time when a field may be changed.
func OnQuery(field *schema.Field) []clause.Interface {
	parsed.Add(1)
	guardSet(field)
	shortenSet(field)
	return modify(field, func(c *Column, stmt *gorm.Statement) { c.RepairWhere(stmt) })
}

var parsed atomic.Int64

// Parsed returns a number that grows whenever GORM parses a model that has a key type.
func Parsed() int64 { return parsed.Load() }

// guardSet keeps GORM from converting another entity's key into the field, as it
// would for Attrs, Assign, or a foreign key that is declared with the wrong entity.
func guardSet(field *schema.Field) {
	general, c := field.Set, NewColumn(field, field.IndirectFieldType)
	if general == nil || c.entity == nil {
		return
	}
	field.Set = func(ctx context.Context, row reflect.Value, value any) error {
		if err := c.CheckEntity(value); err != nil {
			return err
		}
		return general(ctx, row, value)
	}
}

// shortenSet has GORM copy a scanned key straight into its field. Its general
// setter gets there in three rounds of reflection, and allocates.
func shortenSet(field *schema.Field) {
	general := field.Set
	if general == nil || field.Serializer != nil || field.FieldType != field.IndirectFieldType {
		return
	}
	scanned := reflect.PointerTo(reflect.PointerTo(field.FieldType)) // so that it can be NULL
	field.Set = func(ctx context.Context, row reflect.Value, value any) error {
		if reflect.TypeOf(value) == scanned {
			if key := reflect.Indirect(reflect.ValueOf(value).Elem()); key.IsValid() {
				field.ReflectValueOf(ctx, row).Set(key)
				return nil
			}
		}
		return general(ctx, row, value)
	}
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
		return nil // the field is serialized, ignored, or hidden by another of the same name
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
