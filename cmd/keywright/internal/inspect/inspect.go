// Package inspect tells what kind of key some text is and what the key holds.
// It takes keys as people paste them from SQL clients, JSON and spreadsheets.
package inspect

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/oklog/ulid/v2"
	"github.com/segmentio/ksuid"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// A Key is a decoded key. Its JSON is the output of 'keywright inspect', so fields
// may be added but not changed. A field that a kind of key lacks is left out.
type Key struct {
	ID       string    `json:"id"` // in its canonical spelling
	Kind     string    `json:"kind"`
	Prefix   string    `json:"prefix,omitempty"` // the entity's, which ID includes
	Raw      string    `json:"raw,omitempty"`    // a prefixed key as the database holds it
	Time     time.Time `json:"time,omitzero"`
	Node     *int64    `json:"node,omitempty"`
	Sequence *int64    `json:"sequence,omitempty"`

	uuid sqltypes.UUID // zero for another kind of key
}

// Each kind has its own length, so no text matches two kinds.
var (
	decimal     = regexp.MustCompile(`^[0-9]{1,20}$`)
	objectID    = regexp.MustCompile(`^(?i:ObjectId\(["']([0-9a-f]{24})["']\))$|^([0-9a-fA-F]{24})$`)
	ulidText    = regexp.MustCompile(`^[0-9A-HJKMNP-TV-Za-hjkmnp-tv-z]{26}$`)
	ksuidText   = regexp.MustCompile(`^[0-9A-Za-z]{27}$`)
	hexLiteral  = regexp.MustCompile(`^(?:0[xX]|\\\\?x)([0-9a-fA-F]+)$|^[xX]'([0-9a-fA-F]+)'$`)
	spreadsheet = regexp.MustCompile(`^[0-9]+([.,][0-9]+)?[eE]\+[0-9]+$|^[0-9]+\.[0-9]+([eE][0-9]+)?$`)
	grouped     = regexp.MustCompile(`^[0-9]{1,3}([,.'’\p{Zs}][0-9]{3})+$`)
)

// Decode reads one key. The caller gives the layout, because a Snowflake does not record it.
func Decode(text string, layout keys.Layout) (Key, error) {
	text = clean(text)
	key, err := decode(text, layout)
	if key.Time = key.Time.UTC(); key.Time.Year() > 9999 {
		key.Time = time.Time{} // RFC 3339 cannot write it
	}
	return key, err
}

// clean strips what surrounds a pasted key.
func clean(text string) string {
	text = strings.TrimRightFunc(strings.TrimLeftFunc(text, isPadding), func(r rune) bool {
		return isPadding(r) || r == ',' || r == ';'
	})
	// ="…" is how exports keep a spreadsheet from rounding a number.
	for _, quotes := range [][2]string{{`"`, `"`}, {`'`, `'`}, {"`", "`"}, {"“", "”"}, {"‘", "’"}, {`="`, `"`}, {"|", "|"}} {
		if rest, ok := strings.CutPrefix(text, quotes[0]); ok && strings.HasSuffix(rest, quotes[1]) {
			return clean(strings.TrimSuffix(rest, quotes[1]))
		}
	}
	return text
}

// isPadding includes the invisible characters, such as a byte-order mark.
func isPadding(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func decode(text string, layout keys.Layout) (Key, error) {
	if u, err := sqltypes.ParseUUID(text); err == nil {
		return fromUUID(u), nil
	}
	if prefix, suffix, ok := cutPrefix(text); ok {
		return fromPrefixed(text, prefix, suffix, layout)
	}
	if decimal.MatchString(text) {
		id, err := sqltypes.ParseSnowflake(text)
		if err != nil {
			return Key{}, err
		}
		return fromSnowflake(id, layout)
	}
	// These come first, because a hex literal can look like a ULID or a KSUID.
	for _, form := range []*regexp.Regexp{hexLiteral, objectID} {
		if m := form.FindStringSubmatch(text); m != nil {
			return fromHex(m[1]+m[2], layout)
		}
	}
	switch {
	case ulidText.MatchString(text):
		id, err := ulid.ParseStrict(text)
		if err != nil {
			return Key{}, fmt.Errorf("%q is above the highest ULID, which starts with 7", text)
		}
		return Key{ID: id.String(), Kind: "ulid", Time: id.Timestamp()}, nil
	case ksuidText.MatchString(text):
		id, err := ksuid.Parse(text)
		if err != nil || id.String() != text {
			return Key{}, fmt.Errorf("%q is above the highest KSUID", text)
		}
		return Key{ID: text, Kind: "ksuid", Time: id.Time()}, nil
	case grouped.MatchString(text):
		return Key{}, fmt.Errorf("%s is formatted as a number, and in a spreadsheet any digits after the 15th are rounded away; export the column as text", quote(text))
	case spreadsheet.MatchString(text):
		return Key{}, fmt.Errorf("%s is a floating-point number, in which the last digits of a key are rounded away; export the column as text", quote(text))
	}
	return Key{}, fmt.Errorf("%s is not a Snowflake, UUID, ULID, KSUID or ObjectID", quote(text))
}

// quote shows at most 64 bytes.
func quote(text string) string {
	if len(text) > 64 {
		return fmt.Sprintf("%q…", strings.ToValidUTF8(text[:64], ""))
	}
	return fmt.Sprintf("%q", text)
}

// fromHex reads the bytes of a binary column, whose width tells the kind.
func fromHex(digits string, layout keys.Layout) (Key, error) {
	if len(digits) < 16 {
		digits = strings.Repeat("0", 16-len(digits)) + digits // HEX() of a number drops leading zeros
	}
	raw, err := hex.DecodeString(digits)
	switch {
	case err != nil:
	case len(raw) == 8 && raw[0] < 0x80:
		return fromSnowflake(sqltypes.Snowflake(binary.BigEndian.Uint64(raw)), layout)
	case len(raw) == 12:
		return Key{
			ID: hex.EncodeToString(raw), Kind: "objectid", Time: time.Unix(int64(binary.BigEndian.Uint32(raw)), 0),
			Sequence: new(int64(binary.BigEndian.Uint32(raw[8:]) & 0xffffff)),
		}, nil
	case len(raw) == 16:
		return fromUUID(sqltypes.UUID(raw)), nil
	case len(raw) == 20:
		id := ksuid.KSUID(raw)
		return Key{ID: id.String(), Kind: "ksuid", Time: id.Time()}, nil
	}
	return Key{}, fmt.Errorf("the hex digits %s are no key: a Snowflake has up to 16 and is below 2^63, an ObjectID has 24, a UUID 32 and a KSUID 40", quote(digits))
}

func fromSnowflake(id sqltypes.Snowflake, layout keys.Layout) (Key, error) {
	parts := layout.Decode(id)
	if again, err := layout.Encode(parts); err != nil || again != id {
		return Key{}, fmt.Errorf("%v does not fit the layout; name the right one with --layout", id)
	}
	return Key{ID: id.String(), Kind: "snowflake", Time: parts.Time, Node: new(int64(parts.Node)), Sequence: new(int64(parts.Sequence))}, nil
}

func fromUUID(u sqltypes.UUID) Key {
	key := Key{ID: u.String(), Kind: "uuid", uuid: u}
	version := u[6] >> 4
	if u[8]>>6 != 0b10 || version < 1 || version > 8 {
		return key // not an RFC 9562 UUID, so its bits have no known meaning
	}
	key.Kind = fmt.Sprint("uuidv", version)
	key.Time, _ = u.Time()
	if version == 1 || version == 6 {
		low := binary.BigEndian.Uint64(u[8:])
		key.Node, key.Sequence = new(int64(low&(1<<48-1))), new(int64(low>>48&0x3fff))
	}
	return key
}
