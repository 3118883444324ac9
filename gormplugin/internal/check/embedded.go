package check

// A struct that embeds a key inherits all its methods. If it replaces String or
// MarshalText, fmt, JSON, gin and echo still prefer methods that it inherited, and
// those know nothing of the struct. So the struct is tried on a sample key.

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/internal/gormkey"
)

// A textual is a pointer to a key, or to a struct that embeds one.
type textual interface {
	fmt.Stringer
	encoding.TextMarshaler
	encoding.TextAppender
	encoding.TextUnmarshaler
	json.Marshaler
	json.Unmarshaler
	UnmarshalParam(string) error
}

func embeddedKeys(s *schema.Schema) (problems []error) {
	for _, field := range s.Fields {
		if t := field.IndirectFieldType; gormkey.EmbedsKey(t) {
			if inherited := bypasses(t); len(inherited) > 0 {
				problems = append(problems, fmt.Errorf("%w: %s.%s is a %s, which has a text of its own, but inherits %s, where the raw key is used; "+
					"define those too, or declare a typed key whose entity has KeyPrefix or KeyCodec", ErrModel, s.Name, field.Name, t, strings.Join(inherited, ", ")))
			}
		}
	}
	return problems
}

// bypasses returns the methods of t that use the embedded key's text, where t has another.
func bypasses(t reflect.Type) (methods []string) {
	defer func() { _ = recover() }() // its methods may need something that is not set up yet
	inner := reflect.New(t.Field(0).Type)
	if key := inner.Elem(); key.CanInt() {
		key.SetInt(1 << 58)
	} else {
		key.Index(0).SetUint(1)
	}
	outer, ok := reflect.TypeAssert[textual](reflect.NewAt(t, inner.UnsafePointer())) // the key is all that the struct holds
	if !ok {
		return nil
	}
	raw := fmt.Sprint(inner.Elem())
	note := func(method string, usesRaw bool) {
		if usesRaw {
			methods = append(methods, method)
		}
	}
	note("Format", outer.String() != raw && fmt.Sprint(outer) == raw)
	text, err := outer.MarshalText()
	if err != nil {
		return methods
	}
	own := string(text)
	appended, _ := outer.AppendText(nil)
	note("AppendText", own != raw && string(appended) == raw)
	data, _ := outer.MarshalJSON()
	note("MarshalJSON", own != raw && string(data) == strconv.Quote(raw))

	// A reader is inherited if it takes the raw text alone, where UnmarshalText does otherwise.
	fresh := func() textual { return reflect.New(t).Interface().(textual) }
	readsRaw, readsOwn := fresh().UnmarshalText([]byte(raw)) == nil, fresh().UnmarshalText(text) == nil
	inherits := func(read func(string) error) bool {
		return read(raw) == nil && (!readsRaw || readsOwn && read(own) != nil)
	}
	note("UnmarshalJSON", inherits(func(s string) error { return fresh().UnmarshalJSON([]byte(strconv.Quote(s))) }))
	note("UnmarshalParam", inherits(func(s string) error { return fresh().UnmarshalParam(s) }))
	return methods
}
