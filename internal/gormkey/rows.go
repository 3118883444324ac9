package gormkey

import (
	"fmt"
	"reflect"

	"gorm.io/gorm"
)

// Rows are the structs or the maps that a create statement inserts.
type Rows struct {
	Len     int
	structs reflect.Value // a struct, or a slice or array of structs or pointers
	maps    []map[string]any
}

// RowsOf returns a statement's rows. It returns none for a value that GORM will refuse.
func RowsOf(stmt *gorm.Statement) (Rows, error) {
	switch dest := stmt.Dest.(type) {
	case map[string]any:
		return mapRows([]map[string]any{dest})
	case *map[string]any:
		return mapRows([]map[string]any{*dest})
	case []map[string]any:
		return mapRows(dest)
	case *[]map[string]any:
		return mapRows(*dest)
	}
	rows := Rows{Len: 1, structs: stmt.ReflectValue}
	var rowType reflect.Type
	switch rows.structs.Kind() {
	case reflect.Struct:
		rowType = rows.structs.Type()
	case reflect.Slice, reflect.Array:
		rows.Len, rowType = rows.structs.Len(), rows.structs.Type().Elem()
	default:
		return Rows{}, nil
	}
	if rowType.Kind() == reflect.Pointer {
		rowType = rowType.Elem()
		for i := range rows.Len {
			if rows.structs.Index(i).IsNil() {
				return Rows{}, nilRow(i)
			}
		}
	}
	if model := stmt.Schema.ModelType; rowType != model && !rowType.ConvertibleTo(model) {
		return Rows{}, fmt.Errorf("%w: cannot create a %s from a %s; pass the model or a map", gorm.ErrInvalidData, model, rowType)
	}
	return rows, nil
}

func mapRows(maps []map[string]any) (Rows, error) {
	for i, m := range maps {
		if m == nil {
			return Rows{}, nilRow(i)
		}
	}
	return Rows{Len: len(maps), maps: maps}, nil
}

func nilRow(i int) error {
	return fmt.Errorf("%w: row %d to create is nil; leave it out", gorm.ErrInvalidData, i)
}

// Struct returns row i, or the invalid Value where the rows are maps.
func (r *Rows) Struct(i int) reflect.Value {
	if r.maps != nil || r.structs.Kind() == reflect.Struct {
		return r.structs
	}
	return reflect.Indirect(r.structs.Index(i))
}

// Peek returns the column's value in row i, less any pointer. The Value is
// invalid where there is none.
func (c *Column) Peek(rows *Rows, i int) reflect.Value {
	if rows.maps != nil {
		m := rows.maps[i]
		return reflect.Indirect(reflect.ValueOf(m[c.nameIn(m)]))
	}
	v := rows.Struct(i)
	for _, index := range c.StructField.Index {
		if index < 0 { // GORM's mark for an embedded pointer
			index = -index - 1
		}
		if v = reflect.Indirect(v.Field(index)); !v.IsValid() {
			break
		}
	}
	return v
}

// Address returns a pointer to the column's field in row i. It returns nil where
// a write through it would not be the same as Put.
func (c *Column) Address(rows *Rows, i int) any {
	if rows.maps != nil || !c.direct {
		return nil
	}
	field := rows.Struct(i).FieldByIndex(c.StructField.Index)
	if !field.CanAddr() {
		return nil
	}
	return field.Addr().Interface()
}

// Missing reports whether row i has no key in the column.
func (c *Column) Missing(rows *Rows, i int) bool {
	v := c.Peek(rows, i)
	return !v.IsValid() || v.IsZero()
}

// Put stores a value of the field's type, less any pointer, in row i. The
// invalid Value stores nil.
func (c *Column) Put(stmt *gorm.Statement, rows *Rows, i int, v reflect.Value) error {
	if rows.maps != nil {
		m := rows.maps[i]
		var value any
		if v.IsValid() {
			value = v.Interface()
		}
		m[c.nameIn(m)] = value
		return nil
	}
	row := rows.Struct(i)
	if !row.CanAddr() {
		return fmt.Errorf("%w: %s cannot be assigned in a copy; pass a pointer to Create", gorm.ErrInvalidValue, c)
	}
	field := c.ReflectValueOf(stmt.Context, row)
	switch {
	case !v.IsValid():
		field.SetZero()
	case field.Kind() == reflect.Pointer: // a new one, since rows may share the old
		field.Set(reflect.New(v.Type()))
		field.Elem().Set(v)
	default:
		field.Set(v)
	}
	return nil
}

// nameIn returns the name that a map has for the column, or else the column's own.
func (c *Column) nameIn(m map[string]any) string {
	if _, ok := m[c.DBName]; !ok {
		for name := range m {
			if c.Schema.LookUpField(name) == c.Field {
				return name
			}
		}
	}
	return c.DBName
}
