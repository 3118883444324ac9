// Package gormkey keeps GORM's statements right for a column that holds keys.
// The types of sqltypes install it through GORM's clause interfaces, and
// gormplugin applies it to fields of other types.
//
// It never writes to a finished schema or to a clause's slices, because
// goroutines share them.
package gormkey

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"
	"strconv"
	"unicode/utf8"

	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/internal/keytype"
)

// Tag is the struct tag that names a field's generator, or holds OptOut.
const (
	Tag    = "keywright"
	OptOut = "-"
)

// A Column is a model's field that holds keys.
type Column struct {
	*schema.Field
	// Key is the type of the keys. It differs from the field's type where, say,
	// a string holds UUIDs.
	Key reflect.Type

	entity reflect.Type // of a typed key; otherwise nil
	codec  bool         // the entity's keys show as tokens
	tag    string
	direct bool    // a key can be copied into the field as it is
	offset uintptr // of a direct field, from the start of its model
}

// NewColumn returns the column of a field that holds keys of the given type.
func NewColumn(field *schema.Field, key reflect.Type) *Column {
	c := &Column{Field: field, Key: key, entity: keytype.EntityOf(field.FieldType), tag: field.Tag.Get(Tag)}
	c.codec = c.entity != nil && keytype.HasCodec(c.entity)
	if sameMemory(field.FieldType, key) {
		c.offset, c.direct = offsetOf(field)
	}
	return c
}

// sameMemory reports whether two types are the same integer or the same byte
// array, whatever their names.
func sameMemory(a, b reflect.Type) bool {
	bothPlain := keytype.IsInteger(a) || keytype.IsByteArray(a) && keytype.IsByteArray(b)
	return bothPlain && a.Kind() == b.Kind() && a.Size() == b.Size()
}

// offsetOf returns a field's place in its model. It returns false for a field
// of a struct that is embedded through a pointer.
func offsetOf(field *schema.Field) (offset uintptr, ok bool) {
	t := field.Schema.ModelType
	for _, index := range field.StructField.Index {
		if index < 0 || t.Kind() != reflect.Struct || index >= t.NumField() {
			return 0, false
		}
		step := t.Field(index)
		offset, t = offset+step.Offset, step.Type
	}
	return offset, t == field.FieldType
}

// String returns Model.Field.
func (c *Column) String() string { return c.Schema.Name + "." + c.Name }

// HasCodec reports whether the keys show as tokens, so that a raw key is no text of theirs.
func (c *Column) HasCodec() bool { return c.codec }

// Stored describes the keys as the column holds them.
func (c *Column) Stored() keytype.Type { return keytype.Stored(c.IndirectFieldType, c.Key) }

// Holds reports whether a field of the first type can store every key of the second.
func Holds(field, key reflect.Type) bool {
	switch {
	case EmbedsKey(field):
		return Holds(field.Field(0).Type, key)
	case keytype.IsStandardUUID(field):
		return field != key && key.Kind() == reflect.Array && key.ConvertibleTo(field)
	case field.Kind() == reflect.Array: // no driver takes another array that lacks Value and Scan
		pointer := reflect.PointerTo(field)
		return key.Kind() == reflect.Array && key.ConvertibleTo(field) &&
			field.Implements(reflect.TypeFor[driver.Valuer]()) && pointer.Implements(reflect.TypeFor[sql.Scanner]())
	case field.Kind() == reflect.String:
		return key.Kind() == reflect.String || keytype.IsInteger(key) || key.Implements(reflect.TypeFor[fmt.Stringer]())
	case keytype.IsInteger(field):
		return keytype.IsInteger(key) && field.Size() >= key.Size()
	}
	return false
}

// EmbedsKey reports whether t is a struct such as struct{ sqltypes.UUID }.
func EmbedsKey(t reflect.Type) bool {
	if !keytype.IsEmbedding(t) {
		return false
	}
	_, own := keytype.Of(t.Field(0).Type)
	return own
}

// Convert returns a key as a value of the field's type, or of the type that a
// pointer field points to.
func (c *Column) Convert(key reflect.Value) (reflect.Value, error) {
	to := c.IndirectFieldType
	if key.Type() == to && to.Kind() != reflect.String {
		return key, nil
	}
	if EmbedsKey(to) {
		inner := reflect.New(to.Field(0).Type)
		inner.Elem().Set(key.Convert(inner.Type().Elem()))
		return reflect.NewAt(to, inner.UnsafePointer()).Elem(), nil // the field may be unexported, but is all that the struct holds
	}
	if to.Kind() == reflect.String && key.Kind() != reflect.String {
		key = reflect.ValueOf(fmt.Sprint(key.Interface()))
	}
	v := key.Convert(to)
	tooLong := v.Kind() == reflect.String && c.Size > 0 && v.Len() > c.Size
	if tooLong || negative(key) != negative(v) {
		return v, fmt.Errorf("the key %v does not fit the field; widen its type or its size: tag", key)
	}
	return v, nil
}

func negative(v reflect.Value) bool { return v.CanInt() && v.Int() < 0 }

// Coerce converts a value to the field's type, so that it is bound in the form
// that the column holds. A value that is no key becomes a [Refusal].
//
// It returns false, and the value unchanged, if that needs no conversion or is
// NULL, an expression, a subquery or a list.
func (c *Column) Coerce(v any) (any, bool) {
	value := reflect.Indirect(reflect.ValueOf(v))
	if !value.IsValid() {
		return v, false
	}
	from, to := value.Type(), c.IndirectFieldType
	bothIntegers := keytype.IsInteger(from) && keytype.IsInteger(to)
	bothStrings := from.Kind() == reflect.String && to.Kind() == reflect.String
	if from == to {
		return v, false
	}
	if c.otherKeyIn(v) != nil {
		return c.refusalOf(v), true
	}
	if bothIntegers || bothStrings {
		return v, false
	}
	key, err := c.read(value)
	if err != nil {
		return Refusal{err}, true
	}
	if key == nil {
		return v, false
	}
	return key, true
}

// read returns the key in a value of another type, or nil if there is none to read.
func (c *Column) read(value reflect.Value) (any, error) {
	src := driverValue(value)
	if text, ok := src.(string); ok && keytype.Held(value.Type()).Kind() != reflect.Array {
		return c.scanText(text)
	}
	if b, ok := src.([]byte); ok && c.entity != nil && (len(b) != keytype.UUIDLen || keytype.IsInteger(c.Key) && utf8.Valid(b)) {
		return c.scanText(string(b))
	}
	if src == nil {
		return nil, nil
	}
	key, err := c.scan(src)
	// The error quotes the value. A UUID's may be secret, and its bytes say nothing.
	given, _ := keytype.Of(keytype.Held(value.Type()))
	if b, _ := src.([]byte); err != nil && keytype.IsInteger(c.Key) && (given.UUID || len(b) == keytype.UUIDLen) {
		return nil, fmt.Errorf("%s: %w: a UUID is not a Snowflake", c, keytype.ErrInvalid)
	}
	return key, err
}

// scan reads a key with its type's own Scan. It returns nil for a type without
// one, unless that is an integer and is given text.
func (c *Column) scan(src driver.Value) (any, error) {
	key := reflect.New(c.Key)
	scanner, ok := reflect.TypeAssert[sql.Scanner](key)
	var err error
	switch text, isText := src.(string); {
	case ok:
		err = scanner.Scan(src)
	case isText && keytype.IsInteger(c.Key):
		err = parseInteger(key.Elem(), text)
	default:
		return nil, nil
	}
	if err == nil {
		key, err = c.Convert(key.Elem())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c, err)
	}
	return key.Interface(), nil
}

func parseInteger(key reflect.Value, text string) error {
	if n, err := strconv.ParseInt(text, 10, key.Type().Bits()); err == nil && key.CanInt() {
		key.SetInt(n)
	} else if n, err := strconv.ParseUint(text, 10, key.Type().Bits()); err == nil && key.CanUint() {
		key.SetUint(n)
	} else {
		return fmt.Errorf("%w: %.40q is not a %s", keytype.ErrInvalid, text, key.Type())
	}
	return nil
}

// A Parameter is what GormValue binds in place of a binary key.
type Parameter interface {
	driver.Valuer
	// KeyType returns the type of that key.
	KeyType() reflect.Type
}

// driverValue returns what a driver would be sent. It returns nil for NULL,
// expressions, subqueries and lists.
func driverValue(v reflect.Value) driver.Value {
	if v.CanAddr() && v.Addr().Type().Implements(reflect.TypeFor[driver.Valuer]()) {
		v = v.Addr() // Value may need the pointer
	}
	if _, ok := reflect.TypeAssert[driver.Valuer](v); !ok && keytype.IsByteArray(v.Type()) {
		b := make([]byte, v.Len())
		reflect.Copy(reflect.ValueOf(b), v)
		return b
	}
	src, err := driver.DefaultParameterConverter.ConvertValue(v.Interface())
	if err != nil {
		return nil
	}
	return src
}

// A Refusal stands in for a value that is no key, and fails the statement when
// it is bound. An error on the statement would not do: GORM drops a subquery's
// error, and its Row method would return nil.
type Refusal struct{ Err error }

// Value returns a non-nil value too, or GORM would write IS NULL and bind nothing.
func (r Refusal) Value() (driver.Value, error) { return "<invalid key>", r.Err }
