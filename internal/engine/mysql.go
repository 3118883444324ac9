package engine

import (
	"fmt"
	"strings"
	"time"
)

// A named lock is server-wide and its name has at most 64 characters, so the
// database's name goes in as a checksum.
const mysqlLockName = "CONCAT('keywright_migrate_', CRC32(COALESCE(DATABASE(), '')))"

// mysqlRollback opens no new transaction and keeps the connection, whatever completion_type says.
const mysqlRollback = "ROLLBACK AND NO CHAIN NO RELEASE"

// MySQL describes MySQL.
var MySQL = &Engine{
	Name:        "mysql",
	ID:          "mysql",
	Title:       "MySQL",
	Keys:        StandardKeys,
	quote:       "`",
	NowMicros:   "TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))",
	Lock:        "SELECT COALESCE(GET_LOCK(" + mysqlLockName + ", 120), 0)",
	Unlock:      "DO RELEASE_LOCK(" + mysqlLockName + ")",
	insertIfNew: "INSERT IGNORE INTO %[1]s",
	// When an insert is rolled back, InnoDB turns the locks of all who waited for
	// that row into gap locks, and they deadlock. So they wait for another row.
	SeriesGate: "INSERT INTO keywright_series_gates VALUES (?) ON DUPLICATE KEY UPDATE gate = gate",
	incarnation: mysqlIncarnation("performance_schema.global_status", "@@server_uuid",
		"(SELECT VARIABLE_VALUE FROM performance_schema.global_variables WHERE VARIABLE_NAME = 'group_replication_group_name')"),

	// A transaction's snapshot can be older than the row, and a locking read goes past it.
	Upserts: Upserts{DuplicateKey: true, LatestRead: "(? LOCK IN SHARE MODE)", LockingRead: "(? FOR UPDATE)",
		Fail: "~0 + LENGTH(CONCAT('%s', ?))"}, // an overflow, in any sql_mode
	Following: mysqlFollowing,

	readOnly: readOnlyRules{
		settings: func(limit time.Duration) []Setting {
			return mysqlLimits("max_execution_time", fmt.Sprint(limit.Milliseconds()), limit)
		},
		begin: func(time.Duration) []string { // under SERIALIZABLE, each SELECT would lock its rows
			return []string{"SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "START TRANSACTION READ ONLY"}
		},
		end:   mysqlRollback,
		grace: serverGrace,
	},
}

// MySQLSetting returns the setting of one of the variables of MySQL or MariaDB.
func MySQLSetting(name, value string) Setting {
	return Setting{Get: "SELECT @@SESSION." + name, Set: "SET SESSION " + name + " = ", Value: value}
}

// mysqlLimits sets the limit on a statement's time, and the wait for a table's
// lock, which counts whole seconds. The two are one setting, to save round trips.
func mysqlLimits(name, value string, lockWait time.Duration) []Setting {
	return []Setting{{
		Get:   "SELECT CONCAT(@@SESSION." + name + ", ', lock_wait_timeout = ', @@SESSION.lock_wait_timeout)",
		Set:   "SET SESSION " + name + " = ",
		Value: fmt.Sprintf("%s, lock_wait_timeout = %d", value, int64((lockWait+time.Second-1)/time.Second)),
	}}
}

// mysqlFailure says what an error's number means, for MariaDB too.
func mysqlFailure(number string, err error) (f failure) {
	switch number {
	case "1213", // a deadlock, or a conflict with another member of a Galera cluster
		"1020", // MariaDB's snapshot isolation: the row has changed since it was read
		"3101": // a conflict with another member under Group Replication
		f = tryAgain
	case "1047": // "unknown command", which Galera also says while a member is not ready
		if strings.Contains(err.Error(), "WSREP") {
			f = tryAgain
		}
	case "1180": // an error during COMMIT; only after a deadlock is the outcome certain
		if strings.Contains(err.Error(), "Got error 149") {
			f = tryAgain
		}
	case "1146":
		f = missingTable
	case "1044", "1142", "1143", "1227": // for a database, a table, a column, an operation
		f = denied
	case "1205", "1969", "3024": // a lock wait, max_statement_time, max_execution_time
		f = timedOut
	case "1290": // some option of the server forbids the statement
		if strings.Contains(err.Error(), "read-only") {
			f = readOnly
		}
	case "1792", "1836": // in a read-only transaction, on a read-only InnoDB
		f = readOnly
	case "1040", "1053", "1927", // too many connections, shutting down, the connection was killed
		"2002", "2003", "2006", "2013": // a proxy cannot reach the server, or has lost it
		f = unreachable
	}
	return f
}
