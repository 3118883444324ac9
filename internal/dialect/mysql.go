package dialect

// A named lock is server-wide and its name has at most 64 characters, so the
// database's name goes in as a checksum.
const mysqlLockName = "CONCAT('keywright_migrate_', CRC32(COALESCE(DATABASE(), '')))"

// MySQL is the dialect of MySQL and MariaDB.
var MySQL = &Dialect{
	Name:        "mysql",
	NowMicros:   "TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))",
	Lock:        "SELECT COALESCE(GET_LOCK(" + mysqlLockName + ", 120), 0)",
	Unlock:      "DO RELEASE_LOCK(" + mysqlLockName + ")",
	insertIfNew: "INSERT IGNORE INTO %s",
	autocommit:  "SELECT @@autocommit = 1",
}
