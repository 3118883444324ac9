package sqltypes

// Parse reads a key of any type from its text. For a plain key, and a typed key
// whose entity has no method, that is what [ParseSnowflake] or [ParseUUID] reads.
//
// With a prefix or a codec it is only what String returns. A missing prefix,
// another entity's prefix, and a raw key in place of a token are [ErrInvalid].
// An entity with a prefix may accept its [PlainText] too.
func Parse[K Key](s string) (K, error) {
	return any((*K)(nil)).(parser[K]).parse(s)
}

// MustParse is [Parse] for literals. It panics on an error.
func MustParse[K Key](s string) K {
	key, err := Parse[K](s)
	if err != nil {
		panic(err)
	}
	return key
}

// A parser is a nil pointer to any key type. It returns the key, because one
// that was filled through an interface would have to be allocated.
type parser[K any] interface {
	parse(string) (K, error)
}

func (*Snowflake) parse(s string) (Snowflake, error) { return ParseSnowflake(s) }
func (*UUID) parse(s string) (UUID, error)           { return ParseUUID(s) }

func (*UUIDText) parse(s string) (key UUIDText, err error) {
	err = key.UnmarshalParam(s)
	return key, err
}

func (*SnowflakeOf[E]) parse(s string) (key SnowflakeOf[E], err error) {
	err = key.UnmarshalParam(s)
	return key, err
}

func (*UUIDOf[E]) parse(s string) (key UUIDOf[E], err error) {
	err = key.UnmarshalParam(s)
	return key, err
}

func (*UUIDTextOf[E]) parse(s string) (key UUIDTextOf[E], err error) {
	err = key.UnmarshalParam(s)
	return key, err
}
