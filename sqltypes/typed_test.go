package sqltypes

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/keywright/keywright/keys/opaque"
)

const (
	digits     = "1050118621198921728"
	snowflake  = Snowflake(1050118621198921728)
	exampleTID = "01fwhe4ydgfk1shh6w1g60eecf" // example, in TypeID's base 32
)

type (
	bare       struct{}
	order      struct{}
	lineItem   struct{}
	unprefixed struct{}
	invoice    struct{}
	patient    struct{}
)

func (order) KeyPrefix() string            { return "ord" }
func (*lineItem) KeyPrefix() string        { return "ord_line" }
func (unprefixed) KeyPrefix() string       { return "" }
func (invoice) KeyCodec() Codec[Snowflake] { return invoiceCodec }
func (*patient) KeyCodec() Codec[UUID]     { return patientCodec }

var (
	secret          = opaque.Secret{Version: '1', Key: make([]byte, 32)}
	invoiceCodec, _ = opaque.New[Snowflake]("inv", secret)
	patientCodec, _ = opaque.New[UUID]("pat", secret)
)

func TestTypedKeysShowAndReadTheirText(t *testing.T) {
	hasText(t, snowflake, digits)
	hasText(t, example, exampleText)
	hasText(t, UUIDText(example), exampleText)
	hasText(t, SnowflakeOf[bare](snowflake), digits)
	hasText(t, UUIDOf[bare](example), exampleText)
	hasText(t, UUIDTextOf[bare](example), exampleText)
	hasText(t, SnowflakeOf[order](snowflake), "ord_"+digits)
	hasText(t, UUIDOf[order](example), "ord_"+exampleTID)
	hasText(t, UUIDTextOf[lineItem](example), "ord_line_"+exampleTID)
	hasText(t, UUIDOf[*order](example), "ord_"+exampleTID)
	hasText(t, UUIDOf[unprefixed](example), exampleTID)
	hasText(t, SnowflakeOf[unprefixed](snowflake), digits)
	hasText(t, SnowflakeOf[invoice](snowflake), invoiceCodec.Encode(snowflake))
	hasText(t, SnowflakeOf[*invoice](snowflake), invoiceCodec.Encode(snowflake))
	hasText(t, UUIDOf[patient](example), patientCodec.Encode(example))
	hasText(t, UUIDTextOf[patient](example), patientCodec.Encode(example))
}

type anyKey[K any] interface {
	key[K]
	Key
}

func hasText[K anyKey[K], R reader[K]](t *testing.T, k K, text string) {
	t.Helper()
	showsItsText(t, k, text)
	var zero K
	for name, read := range readersOf[K, R](text) {
		if got := zero; read(&got) != nil || got != k {
			t.Errorf("%T: %s reads %s as %v", k, name, text, got)
		}
	}
}

// readersOf returns every way to read a key's text.
func readersOf[K Key, R reader[K]](text string) map[string]func(R) error {
	quoted, _ := json.Marshal(text)
	return map[string]func(R) error{
		"UnmarshalText":  func(r R) error { return r.UnmarshalText([]byte(text)) },
		"UnmarshalParam": func(r R) error { return r.UnmarshalParam(text) },
		"UnmarshalJSON":  func(r R) error { return r.UnmarshalJSON(quoted) },
		"Parse": func(r R) error {
			key, err := Parse[K](text)
			if err == nil || !key.IsZero() {
				*r = key
			}
			return err
		},
	}
}

// refusesText checks that no reader takes the inputs or changes its target, and returns the errors.
func refusesText[K anyKey[K], R reader[K]](t *testing.T, before K, inputs ...string) error {
	t.Helper()
	var all error
	for _, input := range inputs {
		for name, read := range readersOf[K, R](input) {
			got := before
			err := read(&got)
			if !errors.Is(err, ErrInvalid) || got != before {
				t.Errorf("%T: %s reads %q as %v, %v", before, name, input, got, err)
			}
			all = errors.Join(all, err)
		}
	}
	return all
}

func TestPrefixedTextIsStrict(t *testing.T) {
	err := refusesText(t, SnowflakeOf[order](42), "", digits, "ord", "ord_", "_5", "cus_5", "ORD_5", "ord_line_5", "ord__5", "ord5",
		"ord_-5", "ord_+5", "ord_05", "ord_5 ", " ord_5", "ord_1e3", "ord_9223372036854775808", "ord_"+exampleTID)
	refused(t, "cus_5", err, `"cus_5" is not a key of sqltypes.order: want "ord_" and then a decimal number`)

	inputs := []string{"", exampleText, exampleTID, "_" + exampleTID, "ord_" + exampleText, "cus_" + exampleTID, "ord_line_" + exampleTID,
		"ord_" + strings.ToUpper(exampleTID), "ord_" + exampleTID[1:], "ord_" + exampleTID + "0", "ord_8" + exampleTID[1:], "ord_" + digits}
	_ = refusesText(t, UUIDOf[order]{42}, inputs...)
	_ = refusesText(t, UUIDTextOf[order]{42}, inputs...)
	_ = refusesText(t, UUIDOf[unprefixed]{42}, exampleText, "_"+exampleTID, "ord_"+exampleTID)

	refused(t, "a number", json.Unmarshal([]byte(digits), new(SnowflakeOf[order])), "ord_")
	refused(t, "a number", json.Unmarshal([]byte(digits), new(UUIDOf[order])), "JSON string")
}

func TestEveryVerbHoldsThePrefixOrToken(t *testing.T) {
	for _, k := range []fmt.Stringer{SnowflakeOf[order](snowflake), UUIDOf[order](example), SnowflakeOf[invoice](snowflake), UUIDTextOf[patient](example)} {
		for _, verb := range strings.Fields("v +v #v s d +d x X #x o O b c U e f g t") {
			if got := fmt.Sprintf("%"+verb, k); got != k.String() {
				t.Errorf("%%%s of a %T is %s", verb, k, got)
			}
		}
	}
}

func TestErrorsShowNoRawKey(t *testing.T) {
	token := invoiceCodec.Encode(snowflake)
	_, negative := SnowflakeOf[invoice](-snowflake).Value()
	err := errors.Join(
		refusesText(t, SnowflakeOf[invoice](42), digits, "inv_"+digits, token[:len(token)-1], invoiceCodec.Encode(-snowflake), patientCodec.Encode(example)),
		refusesText(t, UUIDOf[patient]{42}, exampleText, "pat_"+exampleTID, token),
		json.Unmarshal([]byte(digits), new(SnowflakeOf[invoice])),
		json.Unmarshal([]byte(digits), new(UUIDOf[patient])),
		new(SnowflakeOf[invoice]).Scan(digits+" "),
		new(SnowflakeOf[invoice]).Scan(int64(-snowflake)),
		new(SnowflakeOf[order]).Scan(SnowflakeOf[invoice](snowflake)),
		new(Snowflake).Scan(UUIDOf[patient](example)),
		new(UUIDTextOf[patient]).Scan([]byte(exampleText+" ")),
		negative,
	)
	showsNoRawKey(t, fmt.Sprintf("%v %+[1]v", err))
	if !errors.Is(err, opaque.ErrInvalid) {
		t.Error("the codec's own error is lost")
	}
}

func showsNoRawKey(t *testing.T, text string) {
	t.Helper()
	for _, raw := range []string{digits, exampleText[:8], exampleTID} {
		if strings.Contains(text, raw) {
			t.Errorf("%s shows in: %s", raw, text)
		}
	}
}

type (
	upperPrefix   struct{}
	bytesPrefix   struct{}
	concreteCodec struct{}
	nilCodec      struct{}
	unsetCodec    struct{}
	twoMethods    struct {
		order
		invoice
	}
	abstract interface{ KeyCodec() Codec[Snowflake] }
)

func (upperPrefix) KeyPrefix() string                    { return "Ord" }
func (bytesPrefix) KeyPrefix() []byte                    { return []byte("ord") }
func (concreteCodec) KeyCodec() *opaque.Codec[Snowflake] { return invoiceCodec }
func (nilCodec) KeyCodec() Codec[Snowflake]              { return nil }
func (unsetCodec) KeyCodec() Codec[UUID]                 { return (*opaque.Codec[UUID])(nil) }

func TestAFaultyMethodIsAnError(t *testing.T) {
	isFaulty(t, SnowflakeOf[upperPrefix](snowflake), `the prefix "Ord" must be`)
	isFaulty(t, UUIDOf[upperPrefix](example), `the prefix "Ord" must be`)
	isFaulty(t, UUIDTextOf[bytesPrefix](example), "KeyPrefix() string")
	isFaulty(t, SnowflakeOf[concreteCodec](snowflake), "KeyCodec() sqltypes.Codec[sqltypes.Snowflake]")
	isFaulty(t, UUIDOf[invoice](example), "KeyCodec() sqltypes.Codec[sqltypes.UUID]")
	isFaulty(t, SnowflakeOf[nilCodec](snowflake), "returned nil")
	isFaulty(t, UUIDOf[unsetCodec](example), "returned nil")
	isFaulty(t, SnowflakeOf[twoMethods](snowflake), "both")
	isFaulty(t, SnowflakeOf[abstract](snowflake), "concrete type")
	isFaulty(t, SnowflakeOf[struct{ *order }](snowflake), "panicked in KeyPrefix")
	isFaulty(t, SnowflakeOf[struct{ *invoice }](snowflake), "panicked in KeyCodec")
}

func isFaulty[K anyKey[K], R reader[K]](t *testing.T, k K, reason string) {
	t.Helper()
	text, textErr := k.MarshalText()
	data, jsonErr := json.Marshal(k)
	errs := []error{textErr, jsonErr, errors.New(k.String()), fmt.Errorf("%d", any(k))}
	for _, input := range []string{digits, exampleText} {
		for _, read := range readersOf[K, R](input) {
			errs = append(errs, read(new(K)))
		}
	}
	for i, err := range errs {
		if err == nil || errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%T: error %d is %v, want one with %q", k, i, err, reason)
		}
	}
	showsNoRawKey(t, fmt.Sprint(string(text), string(data), errs))

	var scanned K
	value, err := k.Value()
	if err = errors.Join(err, R(&scanned).Scan(value)); err != nil || scanned != k {
		t.Errorf("%T is not stored: %v", k, err)
	}
}

// quoting is a codec whose tokens need escaping in JSON.
type quoting struct{}

func (q quoting) KeyCodec() Codec[Snowflake] { return q }
func (quoting) Encode(s Snowflake) string    { return `"\` + s.String() }
func (quoting) Decode(token string) (Snowflake, error) {
	return ParseSnowflake(strings.TrimPrefix(token, `"\`))
}

func TestATokenIsEscapedInJSON(t *testing.T) {
	var back SnowflakeOf[quoting]
	data, err := json.Marshal(SnowflakeOf[quoting](7))
	if err = errors.Join(err, json.Unmarshal(data, &back)); err != nil || string(data) != `"\"\\7"` || back != 7 {
		t.Errorf("%s came back as %v, %v", data, back, err)
	}
}

// negating writes tokens that are valid JSON numbers.
type negating struct{}

func (n negating) KeyCodec() Codec[Snowflake] { return n }
func (negating) Encode(s Snowflake) string    { return "-" + s.String() }
func (negating) Decode(token string) (Snowflake, error) {
	return ParseSnowflake(strings.TrimPrefix(token, "-"))
}

func TestAJSONNumberIsNoTokenAndNoPrefixedKey(t *testing.T) {
	for input, key := range map[string]any{"-7": new(SnowflakeOf[negating]), "7": new(SnowflakeOf[unprefixed])} {
		if err := json.Unmarshal([]byte(input), key); !errors.Is(err, ErrInvalid) {
			t.Errorf("%s into %T: got %v, want ErrInvalid", input, key, err)
		}
		if err := json.Unmarshal([]byte(`"`+input+`"`), key); err != nil {
			t.Errorf("%q into %T: %v", input, key, err)
		}
	}
}

func TestScanSeesOnlyStoredKeysOfItsEntity(t *testing.T) {
	var s SnowflakeOf[order]
	for _, src := range []any{int64(7), "7", Snowflake(7), SnowflakeOf[order](7), SnowflakeOf[*order](7)} {
		if s = 0; s.Scan(src) != nil || s != 7 {
			t.Errorf("Scan of a %T gives %v", src, s)
		}
	}
	refused(t, "a prefix", s.Scan("ord_7"), "digits only")
	refused(t, "a prefix", new(UUIDOf[order]).Scan("ord_"+exampleTID), "not a UUID")
	refused(t, "NULL", s.Scan(nil), "NULL")
	for _, err := range []error{
		s.Scan(SnowflakeOf[bare](8)),
		s.Scan(sql.Null[SnowflakeOf[bare]]{V: 8, Valid: true}),
		new(UUIDOf[order]).Scan(UUIDTextOf[bare](example)),
		new(UUIDTextOf[order]).Scan(pointerTo(UUIDOf[bare](example))),
	} {
		refused(t, "another entity's key", err, "a key of sqltypes.bare, where one of sqltypes.order is due")
	}
}

func TestTypedKeysHaveTheMethodsOfTheirPlainTypes(t *testing.T) {
	for plain, typed := range map[any]any{new(Snowflake): new(SnowflakeOf[bare]), new(UUID): new(UUIDOf[bare]), new(UUIDText): new(UUIDTextOf[bare])} {
		for i := range reflect.TypeOf(plain).NumMethod() {
			method := reflect.TypeOf(plain).Method(i)
			if _, ok := reflect.TypeOf(typed).MethodByName(method.Name); !ok {
				t.Errorf("%T lacks %s", typed, method.Name)
			}
		}
		// gob and msgpack would switch to it, and what users have cached would not decode.
		if _, ok := reflect.TypeOf(plain).MethodByName("MarshalBinary"); ok {
			t.Errorf("%T has MarshalBinary", plain)
		}
	}
}

func TestEntitiesThatShareASlotKeepTheirStyles(t *testing.T) {
	for i := range quickStyles {
		defer quickStyles[i].Store(quickStyles[i].Swap(styleOf[bare]()))
	}
	hasText(t, SnowflakeOf[invoice](snowflake), invoiceCodec.Encode(snowflake))
}
