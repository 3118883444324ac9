package sqltypes

// The typed keys leave their text to these functions. So the work is compiled
// once, and not once for each entity.

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/keywright/keywright/internal/keytype"
)

// maxPrefixedLen is the length of the longest text with a prefix.
const maxPrefixedLen = keytype.MaxPrefixLen + len("_") + keytype.TypeIDLen

func (s *style) appendSnowflake(b []byte, key Snowflake) ([]byte, error) {
	switch {
	case s.plain:
		return key.AppendText(b)
	case s.secret():
		return appendToken(s, b, key)
	}
	return strconv.AppendInt(append(b, s.lead...), int64(key), 10), nil
}

func (s *style) appendUUID(b []byte, key UUID) ([]byte, error) {
	switch {
	case s.plain:
		return key.AppendText(b)
	case s.secret():
		return appendToken(s, b, key)
	}
	return keytype.AppendTypeID(append(b, s.lead...), key), nil
}

func (s *style) snowflakeString(key Snowflake) string {
	switch {
	case s.plain:
		return key.String()
	case s.secret():
		return showToken(s, key)
	}
	b, _ := s.appendSnowflake(make([]byte, 0, maxPrefixedLen), key)
	return string(b)
}

func (s *style) uuidString(key UUID) string {
	switch {
	case s.plain:
		return key.String()
	case s.secret():
		return showToken(s, key)
	}
	b, _ := s.appendUUID(make([]byte, 0, maxPrefixedLen), key)
	return string(b)
}

// buffer has room for a prefix, n more bytes, and two quotes.
func (s *style) buffer(n int) []byte { return make([]byte, 0, len(s.lead)+n+2) }

func (s *style) snowflakeJSON(key Snowflake) ([]byte, error) {
	if s.secret() {
		return tokenJSON(s, key)
	}
	b, err := s.appendSnowflake(append(s.buffer(maxSnowflakeDigits), '"'), key)
	return append(b, '"'), err
}

func (s *style) uuidJSON(key UUID) ([]byte, error) {
	if s.secret() {
		return tokenJSON(s, key)
	}
	b, err := s.appendUUID(append(s.buffer(canonicalLen), '"'), key)
	return append(b, '"'), err
}

func (s *style) formatSnowflake(f fmt.State, verb rune, key Snowflake) {
	if s.plain {
		key.Format(f, verb)
		return
	}
	formatText(f, verb, s.snowflakeString(key))
}

func (s *style) formatUUID(f fmt.State, verb rune, key UUID) {
	if s.plain {
		key.Format(f, verb)
		return
	}
	formatText(f, verb, s.uuidString(key))
}

// formatText prints a key's text whatever the verb, so that %d and %x show no raw key.
func formatText(f fmt.State, verb rune, text string) {
	if verb != 'q' {
		verb = 's'
	}
	fmt.Fprintf(f, fmt.FormatString(f, verb), text)
}

func readSnowflake[T text](s *style, input T) (Snowflake, error) {
	switch {
	case s.plain && !s.prefixed:
		return parseSnowflake(input)
	case s.secret():
		key, err := decodeToken[Snowflake](s, string(input))
		if key < 0 {
			return 0, tokenError{s.entity, ErrInvalid}
		}
		return key, err
	}
	if digits, ok := cutLead(s, input); ok {
		padded := len(digits) > 1 && digits[0] == '0'
		if key, err := parseSnowflake(digits); err == nil && !padded {
			return key, nil
		}
	}
	if s.readsPlain {
		if key, err := parseSnowflake(input); err == nil {
			return key, nil
		}
	}
	return 0, notPrefixed(s, input, "a decimal number below 2^63")
}

// readUUID changes u only if the input is valid.
func readUUID[T text](s *style, u *UUID, input T) error {
	switch {
	case s.plain && !s.prefixed:
		return setUUID(u, input)
	case s.secret():
		key, err := decodeToken[UUID](s, string(input))
		if err == nil {
			*u = key
		}
		return err
	}
	if suffix, ok := cutLead(s, input); ok {
		if key, ok := keytype.DecodeTypeID(suffix); ok {
			*u = key
			return nil
		}
	}
	if s.readsPlain && setUUID(u, input) == nil {
		return nil
	}
	return notPrefixed(s, input, keytype.TypeIDRule)
}

func (s *style) readSnowflakeJSON(data []byte) (Snowflake, error) {
	if contents, ok := unquote(data); ok {
		return readSnowflake(s, contents)
	}
	// For a field that is tagged ",string", encoding/json has taken the quotes off.
	if !s.readsPlain && json.Valid(data) {
		return 0, s.notJSONString()
	}
	return readSnowflake(s, data)
}

func (s *style) readUUIDJSON(u *UUID, data []byte) error {
	if s.plain && !s.prefixed || isNull(data) {
		return u.UnmarshalJSON(data)
	}
	input, ok := unquote(data)
	if !ok {
		return s.notJSONString()
	}
	return readUUID(s, u, input)
}

// notJSONString is the error for any other kind of JSON. A faulty method comes first.
func (s *style) notJSONString() error {
	switch {
	case s.err != nil:
		return s.err
	case s.lead != "":
		return fmt.Errorf("%w: a key of %s must be a JSON string that begins with %q", ErrInvalid, s.entity, s.lead)
	}
	return fmt.Errorf("%w: a key of %s must be a JSON string", ErrInvalid, s.entity)
}

func cutLead[T text](s *style, input T) (rest T, ok bool) {
	n := len(s.lead)
	if len(input) < n || string(input[:n]) != s.lead {
		return rest, false
	}
	return input[n:], true
}

func notPrefixed[T text](s *style, input T, rest string) error {
	if s.lead != "" {
		rest = fmt.Sprintf("%q and then %s", s.lead, rest)
	}
	return invalid(input, fmt.Sprintf("is not a key of %s: want %s", s.entity, rest))
}
