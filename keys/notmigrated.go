package keys

import "errors"

// ErrNotMigrated means that the database lacks Keywright's tables, or some. The SQL
// registry, the sequences and the GORM plugin all wrap it. Test for it with
// [errors.Is].
var ErrNotMigrated = errors.New("the tables are missing; call migrations.Up, or run 'keywright migrate up'")
