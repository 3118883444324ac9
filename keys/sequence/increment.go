package sequence

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"

	"github.com/keywright/keywright/internal/engine"
)

// An increment is one statement that raises a column and yields its new value. On
// a pool it holds the row's lock only while the server runs it, however long
// the client is paused.
type increment struct {
	statement string
	returning bool
}

// raiseBy returns the increment that adds its first argument, which must be
// positive, to the column of the one row that the condition picks.
func raiseBy(e *engine.Engine, table, column, where string) increment {
	format := "UPDATE %[1]s SET %[2]s = LAST_INSERT_ID(%[2]s + ?) WHERE %[3]s"
	if e.Returning {
		format = "UPDATE %[1]s SET %[2]s = %[2]s + ? WHERE %[3]s RETURNING %[2]s"
	}
	return increment{e.Bind(fmt.Sprintf(format, table, column, where)), e.Returning}
}

// countOne returns the increment that adds one to the column of the row whose key is
// its argument, and starts a missing row at 1.
func countOne(e *engine.Engine, table, key, column string) increment {
	format := "INSERT INTO %[1]s (%[2]s, %[3]s) VALUES (?, LAST_INSERT_ID(1)) ON DUPLICATE KEY UPDATE %[3]s = LAST_INSERT_ID(%[3]s + 1)"
	if e.Returning {
		format = "INSERT INTO %[1]s (%[2]s, %[3]s) VALUES (?, 1) ON CONFLICT (%[2]s) DO UPDATE SET %[3]s = %[1]s.%[3]s + 1 RETURNING %[3]s"
	}
	return increment{e.Bind(fmt.Sprintf(format, table, key, column)), e.Returning}
}

// run returns the new value, or [sql.ErrNoRows] if no row was picked.
func (c increment) run(ctx context.Context, q engine.Querier, args ...any) (value int64, err error) {
	if c.returning {
		return c.query(ctx, q, args)
	}
	result, err := q.ExecContext(ctx, c.statement, args...)
	if err != nil {
		return 0, err
	}
	// A picked row always changes, so clientFoundRows makes no difference.
	affected, err := result.RowsAffected()
	if err != nil {
		return 0, err
	}
	if affected == 0 {
		return 0, sql.ErrNoRows
	}
	return result.LastInsertId() // from the same reply, not from the session
}

// query reads past the row, as QueryRow does not: the row comes before the
// commit, and the commit can still fail.
func (c increment) query(ctx context.Context, q engine.Querier, args []any) (value int64, err error) {
	values, err := engine.Values[int64](ctx, q, c.statement, args...)
	if len(values) == 0 {
		return 0, cmp.Or(err, sql.ErrNoRows)
	}
	return values[0], nil
}
