package keytype_test

import (
	"database/sql"
	"database/sql/driver"
	"encoding/base32"
	"reflect"
	"testing"

	"github.com/google/uuid"

	"github.com/keywright/keywright/internal/keytype"
	"github.com/keywright/keywright/sqltypes"
)

type (
	bare      sqltypes.UUID
	vendorID  sqltypes.UUID
	embedding struct{ sqltypes.UUID }
	// These are stored as the types of oklog/ulid and rs/xid are.
	ulid [16]byte
	xid  [12]byte
)

func (v vendorID) Value() (driver.Value, error) { return v[:], nil }
func (u ulid) Value() (driver.Value, error)     { return u[:], nil }
func (x xid) Value() (driver.Value, error) {
	return base32.HexEncoding.WithPadding(base32.NoPadding).EncodeToString(x[:]), nil
}

func TestEachTypeSendsWhatItDeclares(t *testing.T) {
	for key, generator := range map[driver.Valuer]string{
		sqltypes.Snowflake(1): "snowflake", sqltypes.UUID{1}: "uuidv7", sqltypes.UUIDText{1}: "uuidv7",
	} {
		want := keytype.Type{Form: keytype.Integer, Width: 8, Generator: generator}
		sent, _ := key.Value()
		switch sent := sent.(type) {
		case []byte:
			want.Form, want.Width, want.UUID = keytype.Bytes, len(sent), true
		case string:
			want.Form, want.Width, want.UUID = keytype.Text, len(sent), true
		}
		if got, ok := keytype.Of(reflect.TypeOf(key)); !ok || got != want {
			t.Errorf("%T is %+v, want %+v", key, got, want)
		}
	}
}

func TestOtherTypesDeclareNothing(t *testing.T) {
	for _, v := range []any{nil, int64(1), bare{}, vendorID{}, uuid.UUID{}, embedding{}, (*sqltypes.UUID)(nil), []sqltypes.UUID{}} {
		if got, ok := keytype.OfValue(reflect.ValueOf(v)); ok {
			t.Errorf("%T is %+v", v, got)
		}
	}
}

func TestStored(t *testing.T) {
	var (
		id        sqltypes.UUID
		snowflake sqltypes.Snowflake
	)
	for _, c := range []struct {
		field, key any
		want       keytype.Type
	}{
		{sql.Null[sqltypes.UUIDText]{}, id, keytype.Type{Form: keytype.Text, Width: 36, UUID: true, Generator: "uuidv7"}},
		{vendorID{}, id, keytype.Type{Form: keytype.Bytes, Width: 16, UUID: true}},
		{uuid.UUID{}, id, keytype.Type{Form: keytype.Text, Width: 36, UUID: true}},
		{"", id, keytype.Type{Form: keytype.Text, Width: 36, UUID: true}},
		{"", snowflake, keytype.Type{Form: keytype.Text, Width: 19}},
		{"", "", keytype.Type{Form: keytype.Text}},
		{int32(0), snowflake, keytype.Type{Form: keytype.Integer, Width: 4}},
		{ulid{}, ulid{}, keytype.Type{Form: keytype.Bytes, Width: 16}},
		{xid{}, xid{}, keytype.Type{Form: keytype.Text, Width: 20}},
		{bare{}, id, keytype.Type{}},
	} {
		if got := keytype.Stored(reflect.TypeOf(c.field), reflect.TypeOf(c.key)); got != c.want {
			t.Errorf("a %T in a %T is %+v, want %+v", c.key, c.field, got, c.want)
		}
	}
}
