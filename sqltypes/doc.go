// Package sqltypes holds key values, and how they travel through SQL, JSON,
// text and GORM. It makes no keys: package keys does.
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
// A type declared as "type OrderID sqltypes.Snowflake" has none of these
// methods. An alias, "type OrderID = sqltypes.Snowflake", keeps them.
package sqltypes
