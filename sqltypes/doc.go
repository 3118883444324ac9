// Package sqltypes has the types of primary keys. Put one in your struct, and
// parse the keys that clients send:
//
//	type Order struct {
//		ID         sqltypes.Snowflake
//		CustomerID sqltypes.UUID
//	}
//
//	id, err := sqltypes.ParseSnowflake(r.PathValue("id"))
//
// The types work in SQL, JSON, text and GORM. This package makes no keys:
// packages gormplugin and keys do.
//
//	Type       MySQL       PostgreSQL  SQLite  JSON
//	Snowflake  BIGINT      bigint      BIGINT  "1050118621198921728"
//	UUID       BINARY(16)  uuid        BLOB    "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
//	UUIDText   CHAR(36)    uuid        TEXT    the same
//
// Keys are small comparable values, and the zero value means "not assigned
// yet". A nullable column takes a pointer or an [database/sql.Null]. A parse or
// scan that fails leaves its target unchanged and returns [ErrInvalid].
//
// # Typed keys
//
// [SnowflakeOf], [UUIDOf] and [UUIDTextOf] give each entity a key type of its own:
//
//	type Order struct {
//		ID         sqltypes.SnowflakeOf[Order]
//		CustomerID sqltypes.UUIDOf[Customer]
//	}
//
// Their text is that of the plain type, unless the entity or its pointer has
// one of these methods:
//
//	KeyPrefix() string           ord_394787708729294848, or a TypeID for a UUID
//	KeyCodec() Codec[Snowflake]  the codec's token, and never the raw key
//	KeyCodec() Codec[UUID]       the same, for both UUID types
//
// That text is used in JSON, fmt and logs, and is all that [Parse] accepts. The
// database never sees it. A prefix is up to 63 of a-z and _, with a letter at
// each end. An empty one leaves out the underscore too. A bad prefix, a wrong
// signature, a nil codec, a panic, or both methods at once make every conversion
// to and from text fail. The methods are called on a zero entity, KeyPrefix only once.
// An entity that gains a prefix can go on accepting its [PlainText].
//
// Package fmt does not call the methods of a key in an unexported field, or for
// the verbs %p and %w. There it shows the raw key.
//
// A type declared as "type OrderID sqltypes.Snowflake" has none of a key's
// methods. An alias, "type OrderID = sqltypes.SnowflakeOf[Order]", keeps them.
//
// If models in two packages refer to each other, their keys would make an import
// cycle. An entity can be any type, so declare it in a package that imports neither:
//
//	type order struct{}
//	type OrderID = sqltypes.SnowflakeOf[order]
package sqltypes
