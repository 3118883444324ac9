package mirror

import (
	"context"
	"fmt"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
)

// The flag is a table of one row. Until it says that the copies are sealed, a trigger
// logs a write that its copy cannot take. After that the write fails, because the swap may come at any moment.

// CreateFlag returns the statements that create the flag, unsealed.
func CreateFlag(flag string) []string {
	return []string{
		"CREATE TABLE IF NOT EXISTS " + quote(flag) + " (id int PRIMARY KEY, sealed bool NOT NULL) ENGINE=InnoDB",
		"REPLACE INTO " + quote(flag) + " VALUES (1, false)",
	}
}

// SetFlag returns the statement that seals the copies, or unseals them.
func SetFlag(flag string, sealed bool) string {
	return fmt.Sprintf("UPDATE %s SET sealed = %t WHERE id = 1", quote(flag), sealed)
}

// missWrite returns the lines of a trigger's handler.
func (t *Table) missWrite(event string) []string {
	return []string{
		"  DECLARE kw_sealed bool DEFAULT TRUE;",
		"  SET " + server.CopyingVariable + " = NULL;",
		"  SELECT sealed INTO kw_sealed FROM " + quote(t.Flag) + " WHERE id = 1 LOCK IN SHARE MODE;",
		"  IF kw_sealed THEN RESIGNAL; END IF;",
		"  " + t.logWrite(event),
	}
}

// AwaitMisses returns the query that waits for each open transaction with a missed write, and counts the
// entries. The flag's lock is not enough: a prepared XA transaction loses it, on MariaDB at once and on MySQL in a restart.
func (t *Table) AwaitMisses() string {
	return "SELECT COUNT(*) FROM " + quote(t.Log) + " WHERE id > 0 LOCK IN SHARE MODE"
}

// CheckSealed returns [recipe.ErrBehind] if a write was missed before the copy was sealed.
func (t *Table) CheckSealed(ctx context.Context, s *recipe.Session) error {
	missed, err := recipe.Ask[int64](ctx, s, t.AwaitMisses())
	if missed > 0 {
		return fmt.Errorf("%w: that of %s", recipe.ErrBehind, t.Title())
	}
	return err
}
