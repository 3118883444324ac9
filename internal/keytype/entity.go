package keytype

import (
	"errors"
	"fmt"
	"reflect"
)

// ErrInvalid means that a value is not a key of the type that was asked for.
// Users know it as sqltypes.ErrInvalid.
var ErrInvalid = errors.New("invalid key")

// EntityOf returns the entity of the typed key that t is or holds, or nil.
func EntityOf(t reflect.Type) reflect.Type {
	if t == nil {
		return nil
	}
	key, _ := Of(Held(t))
	return key.Entity
}

// HasCodec reports whether an entity's keys show as tokens. The method's name alone
// decides, so that a wrong signature cannot show the raw key.
func HasCodec(entity reflect.Type) bool {
	if entity.Kind() != reflect.Interface {
		entity = reflect.PointerTo(entity)
	}
	_, has := entity.MethodByName("KeyCodec")
	return has
}

// CheckEntity returns an error if t is or holds a typed key of another entity
// than the given one. A nil entity takes any key.
func CheckEntity(entity, t reflect.Type) error {
	if other := EntityOf(t); entity != nil && other != nil && other != entity {
		return fmt.Errorf("%w: this is a key of %s, where one of %s is due; convert it, if that is meant", ErrInvalid, other, entity)
	}
	return nil
}

// Held returns the type that t holds behind any pointers and wrappers. A
// wrapper is an sql.Null, or a struct that only embeds another type.
func Held(t reflect.Type) reflect.Type {
	const deepest = 8 // a type can hold itself
	for range deepest {
		switch {
		case t.Kind() == reflect.Pointer:
			t = t.Elem()
		case IsNull(t), IsEmbedding(t):
			t = t.Field(0).Type
		default:
			return t
		}
	}
	return t
}

// IsNull reports whether t is an sql.Null of some type.
func IsNull(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == "database/sql" && t.NumField() == 2 && t.Field(0).Name == "V"
}

// IsEmbedding reports whether t is a struct whose one field is embedded, as in struct{ sqltypes.UUID }.
func IsEmbedding(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Anonymous
}
