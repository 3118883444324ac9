package convert_test

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/engine"
)

// A cell is a value for a column: a number, which stands for a UUID in a key of that kind. 0 is NULL.
type cell struct {
	n   int64
	key bool
}

// A write is a statement, with the outcome that a writer saw.
type write struct {
	sql   string
	cells []cell
	// failed is the error of a statement that a constraint refused.
	failed error
	// affected is the number of rows that the statement changed, or that a SELECT counted.
	affected int64
}

// A querier is a pool, a connection or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// run sends the statement, and returns the number of rows that it changed or counted.
func (w write) run(ctx context.Context, q querier, e *engine.Engine, to convert.Target, converted bool) (rows int64, err error) {
	statement, args := e.Bind(w.sql), w.args(e, to, converted)
	if strings.HasPrefix(statement, "SELECT") {
		err = q.QueryRowContext(ctx, statement, args...).Scan(&rows)
		return rows, err
	}
	result, err := q.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// runIn is run within a transaction, which outlives a statement that a constraint refuses.
func (w write) runIn(ctx context.Context, tx querier, e *engine.Engine, to convert.Target, converted bool) (int64, error) {
	if _, err := tx.ExecContext(ctx, "SAVEPOINT refused"); err != nil {
		return 0, err
	}
	rows, err := w.run(ctx, tx, e, to, converted)
	if err != nil && refusedByConstraint.MatchString(err.Error()) {
		if _, lost := tx.ExecContext(ctx, "ROLLBACK TO SAVEPOINT refused"); lost != nil {
			return 0, lost
		}
	}
	return rows, err
}

// settle records a statement's outcome. It returns any error but a constraint's.
func (w *write) settle(rows int64, err error) error {
	if err != nil && !refusedByConstraint.MatchString(err.Error()) {
		return fmt.Errorf("%s %v: %w", w.sql, w.cells, err)
	}
	w.affected, w.failed = rows, err
	return nil
}

// args returns the cells as an application binds them, before or after the swap.
func (w write) args(e *engine.Engine, to convert.Target, converted bool) []any {
	var args []any
	for _, c := range w.cells {
		sum := sha256.Sum256(fmt.Append(nil, c.n))
		id := uuid.UUID(sum[:16])
		switch {
		case c.n == 0:
			args = append(args, nil)
		case !c.key || to != convert.Binary:
			args = append(args, c.n)
		case converted && !e.Keys.NativeUUID:
			args = append(args, id[:])
		default:
			args = append(args, id.String())
		}
	}
	return args
}
