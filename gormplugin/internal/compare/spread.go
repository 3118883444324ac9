package compare

// GORM spreads a binary key into a list of 16 integers, which on MySQL can match
// every row. Where a condition names the model's column, Rejoin undoes that.
// Any other such list is found in the finished SQL, and judged by its column's type.

import (
	"bytes"
	"database/sql/driver"
	"fmt"
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/meeting"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
)

var errSpread = fmt.Errorf("%w: GORM spread a 16-byte key into 16 integers, which can match the wrong rows; "+
	`name the column that holds such keys, as in Where("public_id = ?", key), or pass a real list of numbers as []int`, keytype.ErrInvalid)

// spreadIn returns the first of a comparison's values that are bytes, if there are 16 or more.
func (r *review) spreadIn(m *meeting.Meeting) (first meeting.Value, found bool) {
	if len(m.Values) < keytype.UUIDLen || m.Kind == meeting.Inserted {
		return first, false
	}
	count := 0
	for _, v := range m.Values {
		if _, isByte := r.arg(v).(byte); !isByte {
			continue
		}
		if count++; count == 1 {
			first = v
		}
	}
	return first, count >= keytype.UUIDLen
}

// Rejoin puts each spread key in a statement's conditions together again,
// whatever the type of the model's field. Among an integer primary key's values,
// which is where First(&m, key) puts it, such a key is refused.
func Rejoin(stmt *gorm.Statement) {
	gormkey.RepairConditions(stmt, func(e clause.Expression) clause.Expression {
		in, ok := e.(clause.IN)
		if !ok || !gormkey.AreBytes(in.Values) {
			return nil
		}
		field := stmt.Schema.FieldsByDBName[gormkey.ColumnName(stmt, in.Column)]
		switch {
		case field == nil, isKeyType(field.IndirectFieldType): // whose own clauses do this
		case takesWhole(field, len(in.Values)):
			return clause.IN{Column: in.Column, Values: []any{wholeKey(field, gormkey.JoinBytes(in.Values))}}
		case field.PrimaryKey && len(in.Values) == keytype.UUIDLen && field.IndirectFieldType.Size() > 1 && isNumber(field):
			return clause.IN{Column: in.Column, Values: []any{gormkey.Refusal{Err: errSpread}}}
		}
		return nil
	})
}

// takesWhole reports whether Rejoin should compare a field with n bytes as one value.
func takesWhole(field *schema.Field, n int) bool {
	return field.GORMDataType == schema.Bytes || n == keytype.UUIDLen && !isNumber(field)
}

func isKeyType(t reflect.Type) bool {
	_, ok := keytype.Of(t)
	return ok
}

// isNumber reports whether a field holds numbers, for which bytes may really be a list.
func isNumber(field *schema.Field) bool {
	switch field.GORMDataType {
	case schema.Int, schema.Uint, schema.Float, schema.Bool:
		return true
	}
	return keytype.IsInteger(field.IndirectFieldType)
}

// wholeKey returns the bytes in the field's own type where it can, since that
// type knows how to bind and print itself.
func wholeKey(field *schema.Field, b []byte) any {
	t := field.IndirectFieldType
	if !keytype.IsByteArray(t) || t.Len() != len(b) {
		return blob(b)
	}
	key := reflect.New(t)
	copy(key.Elem().Bytes(), b)
	if keytype.IsStandardUUID(t) {
		return key.Elem().Interface()
	}
	valuer, ok := reflect.TypeAssert[driver.Valuer](key)
	if !ok {
		return blob(b)
	}
	sent, _ := valuer.Value()
	if sent, isBytes := sent.([]byte); isBytes && !bytes.Equal(sent, b) {
		return blob(b) // its Value reorders the bytes, and b has been through that already
	}
	return valuer
}

// A blob is bytes that GORM does not spread.
type blob []byte

func (b blob) Value() (driver.Value, error) { return []byte(b), nil }
