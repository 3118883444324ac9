package sqltypes

import (
	"bytes"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/keywright/keywright/internal/keytype"
)

// A UUID is a 128-bit key that is stored in 16 bytes: BINARY(16), uuid or BLOB.
// The bytes are in RFC 9562's order, as MySQL's UUID_TO_BIN(u) gives them. It
// converts to and from [UUIDText] and github.com/google/uuid's UUID.
type UUID [16]byte

// ParseUUID reads the canonical form, 32 hex digits, {canonical} or
// urn:uuid:canonical, in any letter case.
func ParseUUID(s string) (u UUID, err error) {
	err = decodeUUID(&u, s)
	return u, err
}

// MustParseUUID is [ParseUUID] for literals. It panics on an error.
func MustParseUUID(s string) UUID { return MustParse[UUID](s) }

func notUUID[T text](s T) error {
	return invalid(s, "is not a UUID: want 32 hex digits, plain or grouped 8-4-4-4-12")
}

// IsZero reports whether the key is unassigned: the nil UUID.
func (u UUID) IsZero() bool { return u == UUID{} }

// Compare returns -1, 0 or +1, in the order that the database sorts by.
func (u UUID) Compare(other UUID) int { return bytes.Compare(u[:], other[:]) }

// Time returns when the key was made, in UTC: to the millisecond for version 7,
// and to 100 ns for versions 1 and 6. It returns false for any other UUID.
func (u UUID) Time() (time.Time, bool) {
	if u[8]>>6 != 0b10 { // another variant, which has no version
		return time.Time{}, false
	}
	high := binary.BigEndian.Uint64(u[:8])
	switch u[6] >> 4 {
	case 1:
		return gregorian(high&0xfff<<48 | high>>16&0xffff<<32 | high>>32), true
	case 6:
		return gregorian(high>>16<<12 | high&0xfff), true
	case 7:
		return time.UnixMilli(int64(high >> 16)).UTC(), true
	}
	return time.Time{}, false
}

// gregorian converts a count of 100 ns since 1582-10-15.
func gregorian(ticks uint64) time.Time {
	const secondsBefore1970 = 12219292800
	return time.Unix(int64(ticks/1e7)-secondsBefore1970, int64(ticks%1e7)*100).UTC()
}

// String returns the canonical form, in lower case.
func (u UUID) String() string {
	b := new([canonicalLen]byte)
	encodeUUID(b, &u)
	return unsafe.String(&b[0], len(b)) //nolint:gosec // nothing else holds b; this saves a copy, as strings.Builder does
}

// Format prints 32 hex digits for %x and %X, and otherwise the canonical form.
func (u UUID) Format(f fmt.State, verb rune) {
	switch verb {
	case 'x', 'X':
		fmt.Fprintf(f, fmt.FormatString(f, verb), u[:])
	case 'q':
		fmt.Fprintf(f, fmt.FormatString(f, verb), u.String())
	default:
		fmt.Fprintf(f, fmt.FormatString(f, 's'), u.String())
	}
}

// AppendText appends the canonical form. It never fails.
func (u UUID) AppendText(b []byte) ([]byte, error) { return appendUUID(b, &u), nil }

// MarshalText returns the canonical form.
func (u UUID) MarshalText() ([]byte, error) { return u.AppendText(make([]byte, 0, canonicalLen)) }

// UnmarshalText reads what [ParseUUID] reads.
func (u *UUID) UnmarshalText(b []byte) error { return setUUID(u, b) }

// UnmarshalParam reads what [ParseUUID] reads. gin and echo call it.
func (u *UUID) UnmarshalParam(param string) error { return setUUID(u, param) }

// MarshalJSON returns the canonical form as a string.
func (u UUID) MarshalJSON() ([]byte, error) {
	b := append(make([]byte, 0, canonicalLen+2), '"')
	return append(appendUUID(b, &u), '"'), nil
}

// UnmarshalJSON reads a string that [ParseUUID] reads. A null changes nothing.
func (u *UUID) UnmarshalJSON(data []byte) error {
	if isNull(data) {
		return nil
	}
	s, ok := unquote(data)
	if !ok {
		return invalid(data, "is not a UUID: want a JSON string")
	}
	return setUUID(u, s)
}

// Value returns the 16 bytes.
func (u UUID) Value() (driver.Value, error) { return u[:], nil }

// Scan reads 16 bytes, or text that [ParseUUID] reads.
func (u *UUID) Scan(src any) error { return u.scan(src, "UUID") }

func (u *UUID) scan(src any, name string) error {
	switch v := src.(type) {
	case string:
		return setUUID(u, v)
	case []byte:
		if len(v) != len(u) {
			return setUUID(u, v)
		}
		*u = UUID(v)
	case [16]byte:
		*u = v
	default:
		value := reflect.Indirect(reflect.ValueOf(src)) // ent passes a pointer to a key
		if key, _ := keytype.OfValue(value); !key.UUID {
			return unscannable(src, name)
		}
		*u = keytype.BytesOf(value)
	}
	return nil
}

func setUUID[T text](u *UUID, s T) error { return decodeUUID(u, viewOf(s)) }

// viewOf returns text as a string without copying it. The string must not be kept.
func viewOf[T text](s T) string {
	return *(*string)(unsafe.Pointer(&s)) //nolint:gosec // a slice starts with the two words of a string
}
