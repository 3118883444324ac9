package gormplugin

import (
	"reflect"
	"slices"

	"gorm.io/gorm"
)

// keepStoredKeys stops Save from writing a blank second key, such as a public ID,
// over the one that the plugin gave the row. A Select that names the field still does.
func (p *Plugin) keepStoredKeys(db *gorm.DB) {
	stmt := db.Statement
	if !applies(db) || !slices.Contains(stmt.Selects, "*") {
		return
	}
	row := reflect.ValueOf(stmt.Dest)
	for row.Kind() == reflect.Pointer || row.Kind() == reflect.Interface {
		row = row.Elem()
	}
	if !row.IsValid() || row.Type() != stmt.Schema.ModelType {
		return
	}
	for _, field := range p.model(stmt.Schema).generated {
		if field.PrimaryKey || slices.Contains(stmt.Selects, field.Name) || slices.Contains(stmt.Selects, field.DBName) {
			continue
		}
		if key, zero := field.ValueOf(stmt.Context, row); zero || reflect.Indirect(reflect.ValueOf(key)).IsZero() {
			stmt.Omits = append(slices.Clip(stmt.Omits), field.DBName) // a copy, as sessions share the slice
		}
	}
}
