// Package gormplugin assigns keys to the rows that GORM creates. Give the model a key type,
// and register the plugin:
//
//	type Order struct {
//		ID sqltypes.Snowflake // or sqltypes.UUID, which needs no Lease
//	}
//
//	plugin := gormplugin.New(gormplugin.Config{Lease: true})
//	if err := db.Use(plugin); err != nil {
//		return err
//	}
//	defer plugin.Close()
//
//	var order Order
//	err := db.Create(&order).Error // order.ID is now set
//
// A db takes one plugin, so put all settings in one [Config]. The manual's docs/gorm.md
// walks through the ordinary case. The rest of this comment has the full rules.
//
// # What is assigned
//
// A zero primary key of type [sqltypes.UUID] or [sqltypes.UUIDText] gets a UUIDv7, and one
// of type [sqltypes.Snowflake] a Snowflake. In a composite key that is the field named ID.
// Keys are assigned before the transaction and the model's hooks, also under SkipHooks, for
// structs, slices, maps and associations. A key that is set is never changed, and a foreign
// key is never filled. On MySQL, MariaDB and SQLite, a Snowflake column that is still
// auto-increment gets that counter's keys until it is taken away.
//
//   - Select("Name").Create stores the key too. Omit("ID").Create fails with
//     [sqltypes.ErrUnassigned], unless the field has a default: tag.
//   - A field with a default: tag is assigned too. Tag it `keywright:"-"` to leave it to
//     the database.
//   - A zero key of your own 16-byte type is ErrUnassigned until it has a tag. A type with
//     MarshalBinary, such as google/uuid's, is left alone.
//   - GORM learns of a has-one when it meets the owner. If only the owner declares the
//     relation, tag the shared key `keywright:"-"`, or pass both models to [Plugin.Check].
//   - Save leaves a stored second key as it is where the struct's is blank. To blank it,
//     name it in Select or Update.
//
// # Tags
//
// Any field, or a pointer, opts in with a tag such as `keywright:"uuidv7"`:
//
//	uuidv7, uuidv4      UUID, UUIDText, string, or a 16-byte array with Value and Scan
//	snowflake           Snowflake, int64, uint64, string, or a type defined from those
//	a generator's name  its key type, or string; see Named
//	-                   any type: the field is neither assigned nor required
//
// A tag also fills a typed key, and a struct whose only field is an embedded key. If such a
// struct has a text of its own, it must define Format, AppendText, MarshalJSON,
// UnmarshalJSON and UnmarshalParam too, or the inherited ones would show the raw key.
//
// The uuid.UUID of Go 1.27 can be tagged. It is stored as text, so give it the type
// char(36), or uuid on PostgreSQL. Compare it as "id = ?", since GORM spreads one in "id IN
// (?)".
//
// # Conditions
//
// A value that meets a key column is converted to the form that the column holds, or the
// statement fails with [sqltypes.ErrInvalid]. That covers comparisons, IN, BETWEEN, SET and
// an INSERT that names its columns, also through COALESCE, CASE, MAX, FIELD, aliases,
// subqueries and WITH. A key column is a field with a key type, a tag or a registered type,
// in any model of that table. These fail:
//
//   - text that is no key, another entity's key, or a number against a binary key. A
//     UUIDText without a codec can be compared with any text in SQL that you write.
//   - "id LIKE ?" or "id = lower(?)" on a binary or integer key.
//   - a key's text that reaches its column through another function, operator or cast, or
//     an INSERT that names no columns, if the engine could misread it.
//   - prefixed text or a token against an integer key that the SQL turns into text.
//   - one value for two kinds of column, as in "? IN (id, name)".
//   - a binary key against a column of text or numbers.
//
// Your own conversions are sent as they are: HEX, UNHEX, UUID_TO_BIN, BIN_TO_UUID, encode
// and decode. The plugin does not look inside stored routines, or follow a value through a
// session variable. A plain key goes in any typed column, and a typed key in any plain one,
// as a polymorphic relation needs. Attrs drops the error for another entity's key, and
// leaves the field unset.
//
// If a table or view has no model that GORM has met, the plugin asks for the column's type,
// at most once a minute. It then converts a UUID for a column of 16 bytes, and digits for a
// BIGINT. Text with a prefix fails there, and other text is sent as it is.
//
// On its own, GORM spreads a 16-byte key into a list of 16 integers, which on MySQL can
// match every row. The plugin prevents that for every type with a Value method. To pass a
// real list of 16 small keys, use []int.
//
// Without the plugin, the key types convert text only where GORM knows the column: in
// inline keys, map conditions, Where("id", v), and maps in Create and Updates. They do not
// notice another entity's key in Raw, Exec, joins or subqueries.
//
// # Upserts
//
// After an upsert or INSERT IGNORE, the struct holds the keys of the stored row. Only keys
// that this statement assigned are replaced. The plugin looks conflicting rows up by their
// unique columns, 500 or more to a query. If the upsert changes the column on which it
// conflicts, the tags or OnConflict must name the index, and the plugin first locks the row
// in a transaction. On MySQL and MariaDB, Save, associations and an upsert that makes
// integer keys need the UPDATE privilege on the key's column. The create fails with
// [ErrConflict] if:
//
//   - a row has the unique values of several stored rows, or cannot be found, as with an
//     index on an expression;
//   - it changed the conflict column of a row that another session had only just inserted
//     (try again), or that several rows of the batch met;
//   - you set a key that was not stored, and associations would refer to it;
//   - a new integer key is in the table already, as when writers lease from two registries.
//     A batch that skips rows and also has keys that you set takes a look first, and under
//     READ COMMITTED can miss only such a row that is committed right after that look;
//   - on MySQL and MariaDB, Save would overwrite a row with another key, or a has-one or
//     has-many would take one from its owner, because they share a unique value. Other
//     engines give their own error. An OnConflict of your own does what it says.
//
// A join model with a key of its own needs a unique index on its two foreign keys, or each
// Save stores the links again.
//
// # The check at a model's first use
//
// Every statement on a model fails with [ErrSchema] while its key's column is of another
// kind, or holds UUIDs in another form than the field sends. The plugin reads up to 64 rows
// to tell. It takes four rows to prove UUID_TO_BIN's swap flag, or eight of version 4.
// Creates also fail while:
//
//   - the column is too narrow for new keys;
//   - it has Snowflakes over a day ahead of the generator's, as from another layout. If
//     your keys need no order, put the generator in Config.Generators and name it in the
//     tag;
//   - its newest 1,000 Snowflakes include some of the past day that were made without a
//     lease, on a node in Config.Nodes. The last node, which imports use, counts only while
//     this process holds it.
//
// A table that has passed is not asked again. DryRun and go-sqlmock ask nothing, and a role
// that may only insert gets only the checks of types. In a transaction on MySQL and
// MariaDB, the check takes a second connection if the pool has one to spare. Otherwise a
// transaction that has not yet read gets its snapshot at the check.
//
// # Several databases
//
// A plugin that is registered with several databases leases from the first, and creates no
// tables in the others. Separate plugins of one process keep off each other's nodes, and so
// do registries in several schemas of one PostgreSQL database, while nodes remain. Other
// processes with other registries can hold the same node.
//
// So when rows go to another database, the plugin asks its registry who holds the node:
// once a second if it is a separate one, and otherwise every ten seconds. It does not see a
// registry that it may not read, or another namespace. Inside a transaction it asks only if
// the pool has a connection to spare, so call [Plugin.Check] at start-up too.
package gormplugin
