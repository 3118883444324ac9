package gormplugin

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/sqltypes"
)

// A form is how a Go type reaches the database.
type form struct {
	kind formKind
	size int  // in bytes; 0 for text of any length
	uuid bool // a uuid column takes it
}

type formKind string

const (
	integerForm formKind = "an integer"
	binaryForm  formKind = "bytes"
	textForm    formKind = "text"
)

// formOf returns the form of keys of the given type in a field of the given
// type. Its kind is empty where that cannot be told.
func formOf(field, key reflect.Type) form {
	if field.Kind() == reflect.Struct && field.NumField() > 0 { // sql.Null[T] and its like
		field = field.Field(0).Type
	}
	if gormkey.IsInteger(field) {
		return form{kind: integerForm, size: int(field.Size())}
	}
	isUUID := key == reflect.TypeFor[sqltypes.UUID]()
	var value driver.Value
	switch {
	case field.Kind() != reflect.String:
		value, _ = driver.DefaultParameterConverter.ConvertValue(sample(field))
	case key.Kind() == reflect.String:
		value = ""
	default:
		value = fmt.Sprint(sample(key))
	}
	switch value := value.(type) {
	case []byte:
		return form{binaryForm, len(value), isUUID && field == key}
	case string:
		return form{textForm, len(value), isUUID}
	}
	return form{}
}

// sample returns a key of type t that is as long as any.
func sample(t reflect.Type) any {
	v := reflect.New(t).Elem()
	switch {
	case v.CanInt():
		v.SetInt(1<<(t.Bits()-1) - 1)
	case v.CanUint():
		v.SetUint(1<<t.Bits() - 1)
	case t.Kind() == reflect.Array && t.Elem().Kind() == reflect.Uint8:
		v.Index(0).SetUint(1) // some types send a zero key as NULL
	}
	return v.Interface()
}

// fits reports whether a column stores the form whole, and gives it back unchanged.
func (f form) fits(e engine, dataType string) bool {
	name, rest, _ := strings.Cut(dataType, "(")
	digits, _, _ := strings.Cut(rest, ")")
	length, _ := strconv.Atoi(digits)
	if e.sizeless {
		length = 0
	}
	isText := strings.Contains(name, "char") || strings.Contains(name, "text") || strings.Contains(name, "clob")
	long := length == 0 || length >= f.size
	switch {
	case name == "uuid":
		return f.uuid && (f.kind == textForm || e.nativeUUID || e.sizeless)
	case f.kind == textForm:
		return isText && long
	case f.kind == integerForm:
		return strings.HasPrefix(name, "bigint") || strings.Contains(name, "int") && (e.sizeless || f.size < 8)
	case name == "binary": // which pads
		return length == 0 || f.size == 0 || length == f.size
	}
	return (name == "" || name == "varbinary" || name == "bytea" || strings.Contains(name, "blob")) && long
}

// column returns the type that suits the form best.
func (f form) column(e engine) string {
	switch {
	case f.kind == integerForm:
		return "BIGINT"
	case e.nativeUUID && f.uuid:
		return "uuid"
	case f.kind == textForm && (e.sizeless || f.size == 0):
		return "TEXT"
	case f.kind == textForm:
		return fmt.Sprintf("VARCHAR(%d)", f.size)
	case e.bytesType != "":
		return e.bytesType
	}
	return fmt.Sprintf("BINARY(%d)", f.size)
}
