package sqltypes

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
)

const exampleText = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f" // RFC 9562's UUIDv7

var example = UUID{0x01, 0x7f, 0x22, 0xe2, 0x79, 0xb0, 0x7c, 0xc3, 0x98, 0xc4, 0xdc, 0x0c, 0x0c, 0x07, 0x39, 0x8f}

var uuidForms = []string{exampleText, strings.ReplaceAll(exampleText, "-", ""), "{" + exampleText + "}", "urn:uuid:" + exampleText}

var plainForms = regexp.MustCompile(strings.ReplaceAll(`^(?:(C)|\{(C)\}|[uU][rR][nN]:[uU][uU][iI][dD]:(C)|([[:xdigit:]]{32}))$`,
	"C", `[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`))

// plainParse and plainString are what the fast codec must agree with.
func plainParse(s string) (UUID, bool) {
	groups := plainForms.FindStringSubmatch(s)
	if groups == nil {
		return UUID{}, false
	}
	b, _ := hex.DecodeString(strings.ReplaceAll(strings.Join(groups[1:], ""), "-", ""))
	return UUID(b), true
}

func plainString(u UUID) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:])
}

func TestUUIDCodecOnEveryByteInEveryPlace(t *testing.T) {
	for b := range 256 {
		for _, form := range uuidForms {
			for i := range len(form) {
				s := form[:i] + string([]byte{byte(b)}) + form[i+1:]
				want, ok := plainParse(s)
				if got, err := ParseUUID(s); got != want || (err == nil) != ok {
					t.Fatalf("ParseUUID(%q) = %v, %v; want %v, %v", s, got, err, want, ok)
				}
			}
		}
		for i := range example {
			u := example
			u[i] = byte(b)
			if u.String() != plainString(u) {
				t.Fatalf("got %s, want %s", u.String(), plainString(u))
			}
		}
	}
}

func TestUUIDParserOnEveryPairOfBytes(t *testing.T) {
	for pair := range 1 << 16 {
		digits := []byte{byte(pair), byte(pair >> 8)}
		want, wantErr := hex.AppendDecode(nil, digits)
		got, err := ParseUUID(string(digits) + exampleText[2:])
		if (err == nil) != (wantErr == nil) || err == nil && got[0] != want[0] {
			t.Fatalf("with %q: got %v, %v; want %x, %v", digits, got, err, want, wantErr)
		}
	}
}

func TestUUIDCodecOnRandomKeys(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	for range 5000 {
		var u UUID
		_, _ = source.Read(u[:])
		plain := plainString(u)
		if u.String() != plain {
			t.Fatalf("got %s, want %s", u.String(), plain)
		}
		text := []byte([]string{plain, hex.EncodeToString(u[:]), "{" + plain + "}", urnPrefix + plain}[random.IntN(4)])
		for range random.IntN(20) {
			i := random.IntN(len(text))
			copy(text[i:], bytes.ToUpper(text[i:i+1]))
		}
		for range random.IntN(3) {
			text[random.IntN(len(text))] = byte(random.IntN(128))
		}
		want, ok := plainParse(string(text))
		if got, err := ParseUUID(string(text)); got != want || (err == nil) != ok {
			t.Fatalf("ParseUUID(%q) = %v, %v; want %v, %v", text, got, err, want, ok)
		}
		if !ok {
			want = example
		}
		got := example
		if err := got.UnmarshalText(text); got != want || (err == nil) != ok {
			t.Fatalf("UnmarshalText(%q) left %v, %v; want %v, %v", text, got, err, want, ok)
		}
	}
}

func TestUUIDScan(t *testing.T) {
	sources := []any{example[:], [16]byte(example), example, UUIDText(example), pointerTo(example)}
	for _, form := range uuidForms {
		sources = append(sources, form, strings.ToUpper(form), []byte(form))
	}
	for _, src := range sources {
		var u UUID
		var text UUIDText
		if err, textErr := u.Scan(src), text.Scan(src); err != nil || textErr != nil || u != example || UUID(text) != example {
			t.Errorf("Scan(%#v) = %v, %v and %v, %v", src, u, err, text, textErr)
		}
	}
	for _, src := range []any{"", []byte{}, "(" + exampleText + ")", exampleText[1:], exampleText + " ", "017f22e27-9b0-7cc3-98c4-dc0c0c07398f", "0123456789abcdef", example[:15], int64(1)} {
		u := UUID{1}
		refused(t, src, u.Scan(src), "UUID")
		if u != (UUID{1}) {
			t.Errorf("Scan(%#v) failed, but changed its target to %v", src, u)
		}
	}
	refused(t, nil, new(UUID).Scan(nil), "*sqltypes.UUID or sql.Null[sqltypes.UUID]")
	refused(t, nil, new(UUIDText).Scan(nil), "*sqltypes.UUIDText or sql.Null[sqltypes.UUIDText]")
}

func TestUUIDScanCopies(t *testing.T) {
	buffer := example
	var u UUID
	err := u.Scan(buffer[:])
	clear(buffer[:])
	if err != nil || u != example {
		t.Errorf("got %v, %v", u, err)
	}
}

func TestUUIDTime(t *testing.T) {
	moment := time.UnixMilli(1645557742000) // of RFC 9562's examples
	for text, want := range map[string]time.Time{
		exampleText:                            moment,
		"C232AB00-9414-11EC-B3C8-9F6BDECED846": moment,
		"1EC9414C-232A-6B00-B3C8-9F6BDECED846": moment,
		"919108f7-52d1-4320-9bac-f847db4148a8": {},
		"017f22e2-79b0-7cc3-c8c4-dc0c0c07398f": {}, // another variant
		"00000000-0000-0000-0000-000000000000": {},
	} {
		if got, ok := UUIDText(MustParseUUID(text)).Time(); !got.Equal(want) || ok == want.IsZero() {
			t.Errorf("%s: got %v, %v; want %v", text, got, ok, want)
		}
	}
}

func TestUUIDConvertsToGoogles(t *testing.T) {
	if uuid.UUID(example).String() != exampleText || UUID(uuid.MustParse(exampleText)) != example {
		t.Error("the bytes are in another order")
	}
}

func TestMustParseUUIDPanics(t *testing.T) {
	defer func() {
		err, _ := recover().(error)
		refused(t, "nonsense", err, "nonsense")
	}()
	MustParseUUID("nonsense")
}

// FuzzUUID holds the parser and the scanners of both UUID types against the plain codec.
func FuzzUUID(f *testing.F) {
	for _, seed := range append(uuidForms, "", "null", `"`+exampleText+`"`, string(example[:])) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		want, ok := plainParse(input)
		got, err := ParseUUID(input)
		if got != want || (err == nil) != ok || got.String() != plainString(got) {
			t.Fatalf("got %v, %v; the plain parser has %v, %v", got, err, plainString(want), ok)
		}
		checkReaders(t, input, UUID{42}, want, ok)
		checkReaders(t, input, UUIDText{42}, UUIDText(want), ok)
		checkReaders(t, input, UUIDOf[bare]{42}, UUIDOf[bare](want), ok)
		checkReaders(t, input, UUIDTextOf[bare]{42}, UUIDTextOf[bare](want), ok)
	})
}

func pointerTo[T any](v T) *T { return &v }
