package engine

import (
	"fmt"
	"strings"
	"time"
)

// SQLite describes SQLite.
var SQLite = &Engine{
	Name:        "sqlite",
	ID:          "sqlite",
	Title:       "SQLite",
	Keys:        KeyColumns{Integer: "bigint", UUID: "blob", UUIDText: "text", Bytes: "BLOB", Sizeless: true},
	quote:       `"`,
	NowMicros:   "(CAST(ROUND((julianday('now') - 2440587.5) * 86400000) AS INTEGER) * 1000)",
	BeginLock:   "BEGIN IMMEDIATE", // the database's one write lock
	Lock:        "SELECT 1",
	Unlock:      "COMMIT",
	Returning:   true,
	insertIfNew: "INSERT INTO %s ON CONFLICT (%s) DO NOTHING",
	Upserts:     Upserts{Fail: "json_extract('0', '%s' || ?)"}, // no such path
	Following:   sqliteFollowing,

	readOnly: readOnlyRules{
		settings: func(limit time.Duration) []Setting {
			return []Setting{sqlitePragma("query_only", "1"), sqlitePragma("busy_timeout", fmt.Sprint(limit.Milliseconds()))}
		},
		begin: func(time.Duration) []string { return []string{"BEGIN DEFERRED"} },
		end:   "ROLLBACK",
	},
}

func sqlitePragma(name, value string) Setting {
	return Setting{Get: "PRAGMA " + name, Set: "PRAGMA " + name + " = ", Value: value}
}

// sqliteFailure reads SQLite's own message, which every driver passes on.
func sqliteFailure(err error) failure {
	message := err.Error()
	switch {
	case strings.Contains(message, "no such table"):
		return missingTable
	case strings.Contains(message, "database is locked"), strings.Contains(message, "database table is locked"):
		return tryAgain
	case strings.Contains(message, "interrupted (9)"):
		return timedOut
	}
	return otherFailure
}
