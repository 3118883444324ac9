// Package engine holds what differs between MySQL, MariaDB, PostgreSQL and
// SQLite. It borrows the caller's connections, and imports no driver.
//
// Each engine is one [Engine] value. The file named for the engine has that
// value and the meaning of its errors. The other files serve every engine alike:
// they detect it, quote names, read rows and retry statements. Package catalog
// reads a schema, ddl edits definitions, and sqltext is the lexer.
package engine

import (
	"fmt"
)

// An Engine has the SQL and the facts that are particular to one engine.
// Statements are written with ? placeholders and passed through Bind.
type Engine struct {
	// Name is the SQL dialect, as GORM has it: "mysql" (MariaDB too), "postgres" or "sqlite".
	Name string
	// ID is "mysql", "mariadb", "postgres" or "sqlite".
	ID string
	// Title is the product's name, for messages.
	Title string
	// Keys has the column types for keys.
	Keys KeyColumns
	// Upserts says where the engine's upserts differ from the standard's.
	Upserts Upserts
	// Returning says that an UPDATE can yield rows.
	Returning bool
	// Following is nil where no counter follows the greatest key.
	Following *FollowingCounter
	// NowMicros is an expression for the server's clock in Unix microseconds,
	// whatever the session's time zone.
	NowMicros string
	// Lock keeps other sessions from migrating until Unlock runs on the same
	// connection. It yields one row, holding 1 if the lock was taken.
	Lock, Unlock string
	// BeginLock, if set, runs before Lock and opens the transaction that owns it.
	BeginLock string
	// SeriesGate, if set, locks the row of keywright_series_gates whose number
	// is bound to it, until the transaction ends.
	SeriesGate string

	quote       string // the mark around an identifier
	numbered    bool   // placeholders are $1, $2, …
	insertIfNew string // the format of an INSERT that skips a duplicate

	incarnation incarnationSQL

	mayRead     string // yields a row if the quoted table can be read; empty where it is harmless to try
	otherCopies string // the query of OtherCopies

	readOnly readOnlyRules
}

// KeyColumns names the column type for each form of key.
type KeyColumns struct {
	Integer  string // a Snowflake
	UUID     string // a UUID in 16 bytes
	UUIDText string // a UUID that the application sends as text
	// NativeUUID says that both forms of UUID go in the engine's own uuid type,
	// and are bound as text.
	NativeUUID bool
	// Bytes is the type for any other key of bytes. It is empty for BINARY(n).
	Bytes string
	// Sizeless says that columns enforce no length or width.
	Sizeless bool
}

// Upserts describes an engine's upserts. The zero value is ON CONFLICT with no row locks, as SQLite has it.
type Upserts struct {
	// DuplicateKey says that they are ON DUPLICATE KEY UPDATE. That acts on any
	// unique index, has no "excluded" row, and counts affected rows its own way.
	DuplicateKey bool
	// These wrap a SELECT, at the ?, in a form that can be part of a UNION. Empty leaves it as it is.
	LatestRead  string // sees the row that an upsert just met
	LockingRead string // keeps others from changing the rows until the commit
	// Fail is the format of a condition that fails the statement when it is worked
	// out for a row. The error quotes the word at %s. The ? is any column of the row.
	Fail string
	// Diverts yields true if a trigger can store a row that the statement does not
	// count, and that the quoted table then shows. It is empty where none can.
	Diverts string
}

// StandardKeys has the column types of standard SQL, for an engine that we do not know.
var StandardKeys = KeyColumns{Integer: "bigint", UUID: "binary(16)", UUIDText: "char(36)"}

// Named returns the engine with the given ID, or nil. It does not allocate.
// GORM calls MariaDB "mysql", so only [Identify] tells those two apart.
func Named(id string) *Engine {
	for _, e := range [...]*Engine{MySQL, Postgres, SQLite, MariaDB} {
		if e.ID == id {
			return e
		}
	}
	return nil
}

// UpsertsOf describes the upserts of the dialect that GORM calls name.
func UpsertsOf(name string) Upserts {
	if e := Named(name); e != nil {
		return e.Upserts
	}
	return Upserts{}
}

// KeysOf returns the column types for keys in the dialect that GORM calls name.
func KeysOf(name string) *KeyColumns {
	if e := Named(name); e != nil {
		return &e.Keys
	}
	return &StandardKeys
}

// InsertIfNew turns "table (columns) VALUES (…)" into an INSERT that affects
// no row where the key exists, also under MySQL's clientFoundRows. MySQL
// truncates values that do not fit, so callers check lengths first.
//
// The key lists the primary key's columns. PostgreSQL then refuses the statement
// while the table lacks that key, as it does until a dump has been loaded whole.
func (e *Engine) InsertIfNew(into, key string) string {
	return fmt.Sprintf(e.insertIfNew, into, key)
}
