package engine

import (
	"fmt"
	"strings"
	"time"
)

// Postgres describes PostgreSQL.
var Postgres = &Engine{
	Name:      "postgres",
	ID:        "postgres",
	Title:     "PostgreSQL",
	Keys:      KeyColumns{Integer: "bigint", UUID: "uuid", UUIDText: "uuid", NativeUUID: true, Bytes: "bytea"},
	quote:     `"`,
	NowMicros: "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)",
	// A session's lock would leak through PgBouncer, so a transaction owns it.
	// A stricter isolation level would hide the previous holder's work.
	BeginLock:   "BEGIN ISOLATION LEVEL READ COMMITTED",
	Lock:        "SELECT 1 FROM pg_advisory_xact_lock(7738725088633644904)", // "keywrigh" in ASCII
	Unlock:      "COMMIT",
	numbered:    true,
	Returning:   true,
	insertIfNew: "INSERT INTO %s ON CONFLICT (%s) DO NOTHING",
	// The start time is in microseconds, so it tells servers apart too.
	incarnation: incarnationSQL{
		id: "'postgres/' || CAST(EXTRACT(EPOCH FROM pg_postmaster_start_time()) * 1000000 AS BIGINT)",
	},

	Upserts: Upserts{
		LockingRead: "SELECT * FROM (? FOR UPDATE) AS locked",
		Fail:        "CAST('%s' || ? AS boolean)",
		Diverts:     "SELECT relkind = 'v' OR relkind = 'r' AND relhassubclass FROM pg_class WHERE oid = to_regclass(?)",
	},

	mayRead: "SELECT 1 WHERE has_table_privilege(to_regclass(?), 'SELECT')",
	otherCopies: `
		SELECT nspname AS table_schema FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relname = ? AND relkind = 'r' AND relpersistence <> 't' AND NOT pg_table_is_visible(c.oid)
			AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
			AND c.oid NOT IN (SELECT relation FROM pg_locks WHERE locktype = 'relation' AND mode = 'AccessExclusiveLock')
		ORDER BY c.oid LIMIT 200`,

	readOnly: readOnlyRules{
		// A replica refuses SERIALIZABLE. SET LOCAL ends with the transaction, so it is safe behind a pooler.
		begin: func(limit time.Duration) []string {
			return []string{"BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY", fmt.Sprint("SET LOCAL statement_timeout = ", limit.Milliseconds())}
		},
		end:             "ROLLBACK",
		grace:           serverGrace,
		needsSavepoints: true,
	},
}

// postgresFailure says what an error's SQLSTATE means.
func postgresFailure(state string, err error) (f failure) {
	switch state {
	case "40001", "40P01": // a serialization failure, a deadlock
		f = tryAgain
	case "42P01":
		f = missingTable
	case "XX000": // a catalog function met a table that was dropped a moment ago
		if strings.Contains(err.Error(), "could not open relation") || strings.Contains(err.Error(), "cache lookup failed") {
			f = missingTable
		}
	case "22P02", "22P03", "22021": // not the type's text form, not its binary form, not UTF-8
		f = badValue
	case "42501":
		f = denied
	case "57014", "55P03": // statement_timeout, lock_timeout
		f = timedOut
	case "42P05", "26000": // the prepared statement exists already, or does not exist
		f = pooledStatement
	case "08P01": // the unnamed prepared statement is another client's
		if strings.Contains(err.Error(), "prepared statement") {
			f = pooledStatement
		}
	case "25006":
		f = readOnly
	case "08000", "08001", "08003", "08006", // a pooler cannot reach the server, or has lost it
		"53300", "57P01", "57P02", "57P03": // too many connections, shutting down, crashed, starting
		f = unreachable
	}
	return f
}
