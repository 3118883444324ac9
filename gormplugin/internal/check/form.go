package check

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
	live "github.com/keywright/keywright/internal/schema"
)

// A form is how a field's keys reach the database.
type form struct {
	keytype.Type
	unsigned bool
}

func formOf(column *gormkey.Column) form {
	return form{column.Stored(), reflect.Zero(valueType(column)).CanUint()}
}

// valueType returns the field's type, or the T of a sql.Null[T].
func valueType(column *gormkey.Column) reflect.Type {
	t := column.IndirectFieldType
	if t.Kind() == reflect.Struct && t.NumField() > 0 {
		return t.Field(0).Type
	}
	return t
}

var kindOfForm = map[keytype.Form]live.Kind{keytype.Integer: live.Integer, keytype.Bytes: live.Binary, keytype.Text: live.Text}

// fits reports whether a column stores every key whole, and gives it back unchanged.
func (f form) fits(e *engine.Engine, t live.Type) bool {
	switch {
	case t.Kind == live.UUID && f.Form == keytype.Bytes: // MariaDB reads a parameter as text
		return e.Keys.NativeUUID && f.Width == keytype.UUIDLen
	case t.Kind == live.UUID, e.Keys.Sizeless && strings.EqualFold(t.SQL, "uuid"):
		return f.UUID
	case t.Kind == live.Binary && t.Padded && f.Width != 0 && t.Length > int64(f.Width):
		return false
	}
	return t.Kind == kindOfForm[f.Form] && !f.overflows(t)
}

// overflows reports whether a column is of the right kind, but too narrow.
func (f form) overflows(t live.Type) bool {
	switch {
	case t.Kind != kindOfForm[f.Form]:
		return false
	case t.Kind == live.Integer:
		// Keys are positive, and a key of 8 bytes leaves the top bit clear.
		needsTopBit := f.unsigned && f.Width < 8
		return t.Bytes < f.Width || t.Bytes == f.Width && needsTopBit && !t.Unsigned
	}
	return t.Length != 0 && t.Length < int64(f.Width)
}

// columnType returns the type that suits the form best.
func (f form) columnType(e *engine.Engine) string {
	switch {
	case f.Form == keytype.Integer:
		return strings.ToUpper(e.Keys.Integer)
	case f.UUID && e.Keys.NativeUUID:
		return e.Keys.UUID
	case f.Form == keytype.Text && (e.Keys.Sizeless || f.Width == 0):
		return "TEXT"
	case f.Form == keytype.Text:
		return fmt.Sprintf("VARCHAR(%d)", f.Width)
	case e.Keys.Bytes != "":
		return e.Keys.Bytes
	}
	return fmt.Sprintf("BINARY(%d)", f.Width)
}
