package sequence

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"

	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/engine"
)

// gates is the number of rows in keywright_series_gates.
const gates = 1024

// A Tx is an open transaction: a *sql.Tx, or GORM's through [TxOf]. A *sql.DB is
// not one, because a number taken outside a transaction could not be given back.
type Tx interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	// Commit and Rollback mark a transaction. This package calls neither.
	Commit() error
	Rollback() error
}

// TxOf returns the transaction that a GORM session is in, as inside Transaction
// or a hook. Outside one it returns nil, which [Gapless.Next] refuses.
func TxOf(db *gorm.DB) Tx {
	tx, _ := db.Statement.ConnPool.(Tx)
	return tx
}

// Gapless numbers the rows of any number of named series, each from 1 and with
// no number missing. It is safe for concurrent use.
type Gapless struct {
	gate  string
	count increment
}

// NewGapless learns which engine db is and checks its tables. Numbers are then
// taken through the caller's transactions alone.
func NewGapless(ctx context.Context, db *sql.DB) (*Gapless, error) {
	e, err := detect(ctx, db, "keywright_series")
	if err != nil {
		return nil, err
	}
	gate, err := gateOf(ctx, e, db)
	if err != nil {
		return nil, failed("ask whether the server is a member of a Galera cluster", err)
	}
	return &Gapless{gate: gate, count: countOne(e, "keywright_series", "name", "issued")}, nil
}

// gateOf returns the statement that queues the writers of a series, if they need one.
//
// Galera gets none. A member that is out of touch refuses ROLLBACK, so a transaction
// can stay open in the pool. The next write through another member undoes one that
// holds the series' row. But a gate's row never changes, so nothing would free it.
// The deadlock that a gate prevents is the error that Galera gives for any conflict.
func gateOf(ctx context.Context, e *engine.Engine, db *sql.DB) (string, error) {
	if e.SeriesGate == "" {
		return "", nil
	}
	var galera string
	err := engine.Retry(ctx, func() error {
		return db.QueryRowContext(ctx, "SHOW GLOBAL VARIABLES LIKE 'wsrep_on'").Scan(new(string), &galera)
	})
	switch {
	case err != nil && !errors.Is(err, sql.ErrNoRows):
		return "", err
	case galera == "ON":
		return "", nil
	}
	return e.SeriesGate, nil
}

// Next returns the next number of the series, and opens a new series at 1. A
// rollback gives the number back.
//
// Other writers of the series wait until tx ends, so call it late and commit
// soon. After an error, roll back. Above READ COMMITTED, PostgreSQL answers the
// writers that had to wait with a serialization failure: run them again.
//
// On MySQL it sets the session's LAST_INSERT_ID(), and one pair of series in
// 1,024 shares a queue.
//
// On Galera no series share a queue, and any writer can get a deadlock error,
// here or later in tx: run it again. If the member refuses the rollback, discard
// the connection, or its next BEGIN may commit the number without its row.
func (g *Gapless) Next(ctx context.Context, tx Tx, name string) (int64, error) {
	if plain, ok := tx.(*sql.Tx); tx == nil || ok && plain == nil {
		return 0, errors.New("sequence: there is no transaction; take gapless numbers inside the one that stores them")
	}
	if err := checkName("the series name", name); err != nil {
		return 0, err
	}
	// No retries here: a lost race undoes the whole transaction, which is the caller's.
	if g.gate != "" {
		if _, err := tx.ExecContext(ctx, g.gate, crc32.ChecksumIEEE([]byte(name))%gates); err != nil {
			return 0, failed(fmt.Sprintf("wait for the series %.64q", name), err)
		}
	}
	n, err := g.count.run(ctx, tx, []byte(name))
	if err != nil {
		return 0, failed(fmt.Sprintf("number the series %.64q", name), err)
	}
	return n, nil
}
