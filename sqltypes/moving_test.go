package sqltypes_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"gorm.io/gorm"

	"github.com/keywright/keywright/sqltypes"
)

// These entities are three releases of one, in their order.
type (
	writingPlain   struct{ ordPrefix }
	acceptingPlain struct{ ordPrefix }
	refusingPlain  struct{ ordPrefix }
	ordPrefix      struct{}
)

func (ordPrefix) KeyPrefix() string                     { return "ord" }
func (writingPlain) KeyPlainText() sqltypes.PlainText   { return sqltypes.WritePlain }
func (acceptingPlain) KeyPlainText() sqltypes.PlainText { return sqltypes.AcceptPlain }
func (refusingPlain) KeyPlainText() sqltypes.PlainText  { return sqltypes.RefusePlain }

// speaks checks the text that a key is written as, and which texts are read as it.
func speaks[K sqltypes.Key](t *testing.T, key K, writes string, reads, refuses []string) {
	t.Helper()
	text, _ := key.MarshalText()
	data, _ := json.Marshal(key)
	if got := fmt.Sprintf("%v %s %s %s", key, key.String(), text, data); got != fmt.Sprintf("%s %[1]s %[1]s %[1]q", writes) {
		t.Errorf("%T writes %s, want %s each time", key, got, writes)
	}
	for _, text := range reads {
		var decoded K
		if err := json.Unmarshal(fmt.Appendf(nil, "%q", text), &decoded); err != nil || decoded != key || sqltypes.MustParse[K](text) != key {
			t.Errorf("%T reads %q as %v, %v", key, text, decoded, err)
		}
	}
	for _, text := range refuses {
		_, err := sqltypes.Parse[K](text)
		if jsonErr := json.Unmarshal(fmt.Appendf(nil, "%q", text), new(K)); !errors.Is(err, sqltypes.ErrInvalid) || !errors.Is(jsonErr, sqltypes.ErrInvalid) {
			t.Errorf("%T gives %v and %v for %q, want ErrInvalid", key, err, jsonErr, text)
		}
	}
}

func TestAPrefixArrivesInThreeReleases(t *testing.T) {
	both, bad := []string{"ord_42", "42"}, []string{"cus_42", "ord_042", "ord_", "-42", ""}
	speaks(t, sqltypes.SnowflakeOf[writingPlain](42), "42", both, bad)
	speaks(t, sqltypes.SnowflakeOf[acceptingPlain](42), "ord_42", both, bad)
	speaks(t, sqltypes.SnowflakeOf[refusingPlain](42), "ord_42", both[:1], append(bad, "42"))

	const plain, prefixed = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "ord_01fwhe4ydgfk1shh6w1g60eecf"
	id := sqltypes.MustParse[sqltypes.UUID](plain)
	both, bad = []string{prefixed, plain}, []string{"cus" + prefixed[3:], "ord_" + plain, prefixed[4:], "42"}
	speaks(t, sqltypes.UUIDOf[writingPlain](id), plain, both, bad)
	speaks(t, sqltypes.UUIDTextOf[acceptingPlain](id), prefixed, both, bad)
	speaks(t, sqltypes.UUIDOf[refusingPlain](id), prefixed, both[:1], append(bad, plain))

	var old sqltypes.SnowflakeOf[acceptingPlain]
	if err := json.Unmarshal([]byte("42"), &old); err != nil || old != 42 {
		t.Errorf("a JSON number is read as %v, %v", old, err)
	}
	if err := json.Unmarshal([]byte("42"), new(sqltypes.SnowflakeOf[refusingPlain])); !errors.Is(err, sqltypes.ErrInvalid) {
		t.Errorf("a JSON number gives %v, want ErrInvalid", err)
	}
}

type hexTokens struct{}

func (hexTokens) KeyCodec() sqltypes.Codec[sqltypes.Snowflake] { return hexTokens{} }
func (hexTokens) Encode(key sqltypes.Snowflake) string         { return fmt.Sprintf("t%x", key) }

func (hexTokens) Decode(token string) (key sqltypes.Snowflake, err error) {
	_, err = fmt.Sscanf(token, "t%x", (*int64)(&key))
	return key, err
}

type (
	plainBesideTokens struct{ hexTokens }
	plainAsBool       struct{ ordPrefix }
	plainOutOfRange   struct{ ordPrefix }
)

func (plainBesideTokens) KeyPlainText() sqltypes.PlainText { return sqltypes.AcceptPlain }
func (plainAsBool) KeyPlainText() bool                     { return true }
func (plainOutOfRange) KeyPlainText() sqltypes.PlainText   { return 7 }

func TestAFaultyKeyPlainTextOpensNothing(t *testing.T) {
	for _, key := range []json.Unmarshaler{
		new(sqltypes.SnowflakeOf[plainBesideTokens]), new(sqltypes.SnowflakeOf[plainAsBool]), new(sqltypes.SnowflakeOf[plainOutOfRange]),
	} {
		for _, data := range []string{`42`, `"42"`} {
			if err := key.UnmarshalJSON([]byte(data)); err == nil || !strings.Contains(err.Error(), "KeyPlainText") {
				t.Errorf("%T gives %v for %s", key, err, data)
			}
		}
	}
}

func TestTheStringOptionReadsWhatItWrites(t *testing.T) {
	type row struct {
		Plain    sqltypes.Snowflake                   `json:",string"`
		Prefixed sqltypes.SnowflakeOf[ordPrefix]      `json:",string"`
		Pointer  *sqltypes.SnowflakeOf[ordPrefix]     `json:",string"`
		Moving   sqltypes.SnowflakeOf[acceptingPlain] `json:",string"`
		Token    sqltypes.SnowflakeOf[hexTokens]      `json:",string"`
	}
	want := row{1, 2, pointerTo(sqltypes.SnowflakeOf[ordPrefix](3)), 4, 255}
	data, _ := json.Marshal(want)
	var got row
	if err := json.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s is read as %v, %v", data, got, err)
	}
	for _, data := range []string{`{"Prefixed":"2"}`, `{"Prefixed":"cus_2"}`, `{"Token":"255"}`} {
		if err := json.Unmarshal([]byte(data), &got); !errors.Is(err, sqltypes.ErrInvalid) {
			t.Errorf("%s gives %v, want ErrInvalid", data, err)
		}
	}
}

func TestMustParsePanicsWithTheError(t *testing.T) {
	defer func() {
		if err, _ := recover().(error); !errors.Is(err, sqltypes.ErrInvalid) {
			t.Errorf("got the panic %v, want ErrInvalid", err)
		}
	}()
	sqltypes.MustParse[sqltypes.SnowflakeOf[ordPrefix]]("42")
}

func TestModelDiffersFromGORMsOnlyInItsKey(t *testing.T) {
	ours, theirs := reflect.TypeFor[sqltypes.Model[sqltypes.UUID]](), reflect.TypeFor[gorm.Model]()
	for i := range max(ours.NumField(), theirs.NumField()) {
		got, want := ours.Field(i), theirs.Field(i)
		if got.Name != want.Name || got.Tag != want.Tag || got.Type != want.Type && got.Name != "ID" {
			t.Errorf("got the field %v, want %v", got, want)
		}
	}
}

func pointerTo[T any](v T) *T { return &v }
