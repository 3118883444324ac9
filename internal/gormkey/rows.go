package gormkey

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"gorm.io/gorm"
)

// Rows are the structs or the maps that a create statement inserts.
type Rows struct {
	Len     int
	structs reflect.Value // a struct, or a slice or array of structs or pointers
	maps    []map[string]any

	// Where structs is a slice of structs, these find a row faster than reflection.
	first  unsafe.Pointer
	stride uintptr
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
	} else if rows.structs.Kind() == reflect.Slice {
		rows.first, rows.stride = rows.structs.UnsafePointer(), rowType.Size()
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

// Row returns row i as Create takes it: a map, or a pointer to an addressable struct.
func (r *Rows) Row(i int) any {
	if r.maps != nil {
		return r.maps[i]
	}
	return r.Struct(i).Addr().Interface()
}

// Peek returns the column's value in row i, following any pointer. It returns
// the invalid Value for a nil pointer, and for a map without the column.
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

// Address returns where row i keeps its key, as a value laid out like c.Key. It
// returns nil where the key needs [Column.Put]: in a map, in a field that is a
// pointer or of another kind, or in a row that was passed by value.
func (c *Column) Address(rows *Rows, i int) unsafe.Pointer {
	if !c.direct || rows.maps != nil {
		return nil
	}
	if rows.first != nil && i < rows.Len {
		return unsafe.Add(rows.first, uintptr(i)*rows.stride+c.offset)
	}
	row := rows.Struct(i)
	if !row.CanAddr() {
		return nil
	}
	return unsafe.Add(unsafe.Pointer(row.UnsafeAddr()), c.offset) //nolint:gosec // RowsOf checked the row's type
}

// Missing reports whether row i has no key in the column.
func (c *Column) Missing(rows *Rows, i int) bool {
	if address := c.Address(rows, i); address != nil {
		key := unsafe.Slice((*byte)(address), c.Key.Size()) //nolint:gosec // the field has that size
		return !slices.ContainsFunc(key, func(b byte) bool { return b != 0 })
	}
	v := c.Peek(rows, i)
	return !v.IsValid() || v.IsZero()
}

// Put stores in row i a value such as [Column.Convert] returns. The invalid
// Value stores nil.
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
	case field.Kind() == reflect.Pointer: // make a new pointer, since rows may share the old one
		field.Set(reflect.New(v.Type()))
		field.Elem().Set(v)
	default:
		field.Set(v)
	}
	return nil
}

// nameIn returns the map's name for the column, which may be the field's name.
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
