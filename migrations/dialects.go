package migrations

import "github.com/pressly/goose/v3/database"

// A dialect is what migrating needs to know of an engine.
type dialect struct {
	goose database.Dialect

	// createVersions and insertVersion replace goose's statements where the lock
	// may not keep every other process out. Any number of processes may run them.
	createVersions, insertVersion string

	// A writer's uncommitted rows must not slip past the guard. lockTables is the
	// format of a statement that waits for the writers of some tables, and keeps
	// new ones out. lockingRead makes a SELECT wait for the writers of its rows.
	lockTables, lockingRead string

	// joinTables makes the lock's transaction create its tables beside those that
	// exist, which need not be in the first schema of the search path.
	joinTables string
}

// dialects is keyed by the engine's name, which also names its folder of SQL.
var dialects = map[string]dialect{
	"mysql": {
		goose: database.DialectMySQL,
		// GET_LOCK holds on one member of a Galera or Group Replication cluster only.
		// If two members ran a plain CREATE TABLE at once, each would fail to apply
		// the other's, and Group Replication would expel them.
		createVersions: "CREATE TABLE IF NOT EXISTS " + versionTable + ` (
			id         BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
			version_id BIGINT          NOT NULL,
			is_applied BOOLEAN         NOT NULL,
			tstamp     DATETIME        NULL DEFAULT CURRENT_TIMESTAMP
		) ENGINE = InnoDB`,
		insertVersion: "INSERT IGNORE INTO " + versionTable + " (id, version_id, is_applied) VALUES (?, ?, TRUE)",
		lockingRead:   " LOCK IN SHARE MODE",
	},
	"postgres": {
		goose: database.DialectPostgres, lockTables: "LOCK TABLE %s",
		joinTables: "SELECT set_config('search_path', CAST(CAST(relnamespace AS regnamespace) AS text), true) " +
			"FROM pg_class WHERE oid = to_regclass('" + versionTable + "')",
	},
	"sqlite": {goose: database.DialectSQLite3}, // the migration lock keeps every writer out
}
