package schema

import "math/big"

// A Type is a column's type. On a PostgreSQL domain, every field that is not about the domain
// describes the type underneath it.
type Type struct {
	// SQL is the type as the engine writes it, such as "int unsigned" or
	// "character varying(36)". It can be used in a CREATE TABLE.
	SQL string
	// Domain is the domain that the column was declared with, or zero.
	Domain Name
	// DomainRules says that the domain has a default or a constraint.
	DomainRules bool
	Kind        Kind

	// Bytes is the width of an Integer, a Float or a UUID. SQLite's integers
	// all hold 8 bytes, whatever they were declared as.
	Bytes    int
	Unsigned bool
	// Precision and Scale are a Decimal's digits in all and after the point.
	// Precision is 0 if there is no limit.
	Precision, Scale int

	// Length is the most characters of Text, or bytes of Binary, that the
	// column holds. It is 0 if the engine enforces no limit.
	Length int64
	// Padded says that shorter values are filled up to Length, as in CHAR and BINARY.
	Padded bool
	// Charset is the character set of Text on MySQL and MariaDB.
	Charset string
	// Collation is the collation of Text. It is empty for the database's default
	// on PostgreSQL, and for BINARY, the default, on SQLite.
	Collation string
	// IgnoresCase says that 'a' and 'A' are equal in this column.
	IgnoresCase bool
}

// A Kind is a family of types that hold the same sort of value.
type Kind string

// The kinds of type.
const (
	Integer Kind = "integer"
	Decimal Kind = "decimal"
	Float   Kind = "float"
	Boolean Kind = "boolean"
	Text    Kind = "text"
	Binary  Kind = "binary"
	UUID    Kind = "uuid" // the engine's own type, on PostgreSQL and MariaDB
	Time    Kind = "time" // dates, times and timestamps
	JSON    Kind = "json"
	Enum    Kind = "enum"
	Array   Kind = "array"
	Other   Kind = "other"
)

// IsNumber reports whether the type holds exact numbers.
func (t Type) IsNumber() bool { return t.Kind == Integer || t.Kind == Decimal }

// Range returns the least and the greatest whole number that the type holds.
// It reports false unless the type is an Integer, or a Decimal with a precision.
// The numbers are big because BIGINT UNSIGNED does not fit an int64.
func (t Type) Range() (least, greatest *big.Int, ok bool) {
	one := big.NewInt(1)
	var end *big.Int // the first number that is too great
	switch {
	case t.Kind == Integer && t.Bytes > 0 && t.Unsigned:
		end = new(big.Int).Lsh(one, uint(8*t.Bytes))
	case t.Kind == Integer && t.Bytes > 0:
		end = new(big.Int).Lsh(one, uint(8*t.Bytes-1))
	case t.Kind == Decimal && t.Precision > 0:
		end = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Precision-t.Scale)), nil)
	default:
		return nil, nil, false
	}
	greatest = new(big.Int).Sub(end, one)
	switch {
	case t.Unsigned:
		least = new(big.Int)
	case t.Kind == Integer:
		least = new(big.Int).Neg(end)
	default:
		least = new(big.Int).Neg(greatest)
	}
	return least, greatest, true
}
