package mysql

// The flag is a table that tells the triggers whether the copies may still drift.
// Row 1 says so. A transaction whose write a copy has missed adds a row of its own,
// and the proof waits for that row's lock. A shared lock on row 1 is not enough,
// because a prepared XA transaction loses it: on MariaDB at once, on MySQL in a restart.

import (
	"fmt"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
)

func flagName(table string) string { return recipe.OwnName("proved", table) }

func createFlag(flag string) []string {
	return []string{
		"CREATE TABLE IF NOT EXISTS " + quote(flag) + " (id bigint PRIMARY KEY, proved bool NOT NULL, missed bigint NOT NULL DEFAULT 1) ENGINE=InnoDB",
		"REPLACE INTO " + quote(flag) + " (id, proved) VALUES (1, false)",
	}
}

// missWrite returns the lines of a trigger's handler. They drop the error, unless the copies are proved.
func missWrite(flag string) []string {
	return []string{
		"  DECLARE kw_proved bool DEFAULT TRUE;",
		"  SET " + server.CopyingVariable + " = NULL;",
		"  SELECT proved INTO kw_proved FROM " + quote(flag) + " WHERE id = 1 LOCK IN SHARE MODE;",
		"  IF kw_proved THEN RESIGNAL; END IF;",
		"  INSERT INTO " + quote(flag) + " (id, proved) VALUES (CONNECTION_ID() + 1, false) ON DUPLICATE KEY UPDATE missed = missed + 1;",
	}
}

// allowDrift returns the statement that lets the triggers drop errors.
func allowDrift(flag string) string { return setProved(flag, false) }

// forbidDrift returns the statements that stop the triggers from dropping errors,
// and then wait for every transaction that has dropped one.
func forbidDrift(flag string) []string {
	return []string{setProved(flag, true), "DELETE FROM " + quote(flag) + " WHERE id > 1"}
}

func setProved(flag string, proved bool) string {
	return fmt.Sprintf("UPDATE %s SET proved = %t WHERE id = 1", quote(flag), proved)
}
