package pgxtypes

// Current versions of pgx do this themselves, but the lowest that we support does not.

import (
	"database/sql"
	"database/sql/driver"
	"reflect"

	"github.com/jackc/pgx/v5/pgtype"
)

// nilWrapper turns the nil pointers in a list of keys into plain nils.
// pgx would call the key's Value method through them, and panic.
func nilWrapper(value any) (pgtype.WrappedEncodePlanNextSetter, any, bool) {
	_, sendsItself := value.(driver.Valuer)
	list := reflect.ValueOf(value)
	if sendsItself || list.Kind() != reflect.Slice {
		return nil, nil, false
	}
	if item := list.Type().Elem(); item.Kind() != reflect.Pointer || !item.Implements(reflect.TypeFor[driver.Valuer]()) || !mayBeKey(item) {
		return nil, nil, false
	}
	return &plan[[]any]{convert: withPlainNils}, []any{}, true
}

func withPlainNils(value any) ([]any, error) {
	pointers := reflect.ValueOf(value)
	if pointers.IsNil() {
		return nil, nil // which is NULL
	}
	list := make([]any, pointers.Len())
	for i := range list {
		if pointer := pointers.Index(i); !pointer.IsNil() {
			list[i] = pointer.Interface()
		}
	}
	return list, nil
}

// arrayWrapper scans into a type that only renames [16]byte, as into that array.
func arrayWrapper(target any) (pgtype.WrappedScanPlanNextSetter, any, bool) {
	t, plain := reflect.TypeOf(target), reflect.TypeFor[*[16]byte]()
	if _, scansItself := target.(sql.Scanner); scansItself || t == nil || t == plain || t.Kind() != reflect.Pointer || !t.ConvertibleTo(plain) {
		return nil, nil, false
	}
	return new(arrayPlan), new([16]byte), true
}

type arrayPlan struct{ next pgtype.ScanPlan }

func (p *arrayPlan) SetNext(next pgtype.ScanPlan) { p.next = next }

func (p *arrayPlan) Scan(src []byte, target any) error {
	return p.next.Scan(src, reflect.ValueOf(target).Convert(reflect.TypeFor[*[16]byte]()).Interface())
}
