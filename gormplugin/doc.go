// Package gormplugin assigns keys to the rows that GORM creates.
//
// A primary key of type [sqltypes.UUID] or [sqltypes.UUIDText] gets a UUIDv7,
// and one of type [sqltypes.Snowflake] a Snowflake. Any other field opts in with
// a tag: `keywright:"uuidv7"`, "uuidv4", "snowflake", or the name of a
// [NamedGenerator]. `keywright:"-"` opts out.
//
// Keys are assigned before the transaction begins and before the model's
// hooks, for structs, slices, maps and associations. A key that is set is never
// changed, and a foreign key is never filled. After an upsert the struct holds
// the key of the row that is stored. On MySQL, MariaDB and SQLite, a Snowflake
// column that is still auto-increment gets that counter's keys until it is taken away.
//
// In every model the plugin also stops GORM from spreading a 16-byte key into a
// list of 16 integers, and from storing zeros in a primary key of your own 16-byte type.
package gormplugin
