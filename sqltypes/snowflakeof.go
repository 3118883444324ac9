package sqltypes

import (
	"cmp"
	"database/sql/driver"
	"fmt"
)

// A SnowflakeOf is a [Snowflake] that belongs to the entity E, so the compiler
// tells it from another entity's key. It converts to and from Snowflake, and is
// stored as one. E may choose its text; see the package's documentation.
type SnowflakeOf[E any] int64

// Untyped returns the raw key.
func (s SnowflakeOf[E]) Untyped() Snowflake { return Snowflake(s) }

// IsZero reports whether the key is unassigned.
func (s SnowflakeOf[E]) IsZero() bool { return s == 0 }

// Compare returns -1, 0 or +1, in the order that the database sorts by.
func (s SnowflakeOf[E]) Compare(other SnowflakeOf[E]) int { return cmp.Compare(s, other) }

// String returns the key's text. If E's method is faulty it returns the error's.
func (s SnowflakeOf[E]) String() string { return styleOf[E]().snowflakeString(Snowflake(s)) }

// Format is [Snowflake.Format]. With a prefix or a codec, every verb prints the key's text.
func (s SnowflakeOf[E]) Format(f fmt.State, verb rune) {
	styleOf[E]().formatSnowflake(f, verb, Snowflake(s))
}

// AppendText appends the key's text. It fails only if E's method is faulty.
func (s SnowflakeOf[E]) AppendText(b []byte) ([]byte, error) {
	return styleOf[E]().appendSnowflake(b, Snowflake(s))
}

// MarshalText returns the key's text.
func (s SnowflakeOf[E]) MarshalText() ([]byte, error) {
	style := styleOf[E]()
	return style.appendSnowflake(style.buffer(maxSnowflakeDigits), Snowflake(s))
}

// UnmarshalText reads what [Parse] reads.
func (s *SnowflakeOf[E]) UnmarshalText(b []byte) error {
	return (*Snowflake)(s).set(readSnowflake(styleOf[E](), b))
}

// UnmarshalParam reads what [Parse] reads. gin and echo call it.
func (s *SnowflakeOf[E]) UnmarshalParam(param string) error {
	return (*Snowflake)(s).set(readSnowflake(styleOf[E](), param))
}

// MarshalJSON returns the key's text as a string.
func (s SnowflakeOf[E]) MarshalJSON() ([]byte, error) {
	return styleOf[E]().snowflakeJSON(Snowflake(s))
}

// UnmarshalJSON reads the key's text, also in a field that is tagged ",string".
// Where plain text is accepted it reads an integer too. A null changes nothing.
func (s *SnowflakeOf[E]) UnmarshalJSON(data []byte) error {
	if isNull(data) {
		return nil
	}
	return (*Snowflake)(s).set(styleOf[E]().readSnowflakeJSON(data))
}

// Value is [Snowflake.Value].
func (s SnowflakeOf[E]) Value() (driver.Value, error) {
	value, err := Snowflake(s).Value()
	if err != nil {
		err = styleOf[E]().conceal(err, value)
	}
	return value, err
}

// Scan is [Snowflake.Scan], but refuses another entity's key.
func (s *SnowflakeOf[E]) Scan(src any) error {
	if err := refuseOtherEntity[E](src); err != nil {
		return err
	}
	if err := (*Snowflake)(s).Scan(src); err != nil {
		return styleOf[E]().conceal(err, src)
	}
	return nil
}
