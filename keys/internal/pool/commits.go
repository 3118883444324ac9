package pool

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/keywright/keywright/internal/engine"
)

var errInTransaction = fmt.Errorf("a connection came back to the pool inside a transaction, so %w; "+
	"look for a BEGIN outside sql.Tx, or a stored procedure that fails after START TRANSACTION", engine.ErrUncommitted)

// commitProbes has a function for each engine that reports whether the session's next statement
// commits by itself. It normally takes one round trip, and leaves an open transaction as it was.
var commitProbes = map[string]func(context.Context, *sql.Conn) (bool, error){
	"mysql": mysqlCommits, "mariadb": mariadbCommits, "postgres": postgresCommits, "sqlite": sqliteCommits,
}

// ensureCommits returns nil if the connection's next statements commit by
// themselves, and otherwise [engine.ErrUncommitted]. The pool is the application's too,
// so ask each time that a connection is taken from it.
//
// A transaction that it finds stays open. It may be half done, or hold writes that
// the application still means to commit, so neither way of ending it is safe.
func ensureCommits(ctx context.Context, e *engine.Engine, conn *sql.Conn) error {
	var commits bool
	err := engine.Retry(ctx, func() (err error) {
		commits, err = commitProbes[e.ID](ctx, conn)
		return err
	})
	if err != nil || commits {
		return err
	}
	if e.Name != engine.MySQL.Name {
		return errInTransaction
	}
	if err := e.CheckAutocommit(ctx, conn); err != nil {
		return err
	}
	// Under completion_type=CHAIN each COMMIT opens a transaction, so every connection
	// is in one. The application counts on the next COMMIT for whatever is in it.
	var chains bool
	if err := conn.QueryRowContext(ctx, "SELECT @@completion_type = 'CHAIN'").Scan(&chains); err != nil {
		return err
	}
	if !chains {
		return errInTransaction
	}
	_, err = e.Exec(ctx, conn, "COMMIT AND NO CHAIN NO RELEASE")
	return err
}

// mysqlCommits sets the next transaction's isolation level to what it is anyway,
// since MySQL has no variable that shows a transaction. That fails inside one,
// and the NULL makes it fail without autocommit too.
func mysqlCommits(ctx context.Context, conn *sql.Conn) (bool, error) {
	_, err := conn.ExecContext(ctx, "SET @@transaction_isolation = IF(@@autocommit, @@SESSION.transaction_isolation, NULL)")
	if code := engine.Code(err); code == "1568" || code == "1231" {
		return false, nil
	}
	return err == nil, err
}

func mariadbCommits(ctx context.Context, conn *sql.Conn) (commits bool, err error) {
	err = conn.QueryRowContext(ctx, "SELECT @@autocommit = 1 AND @@in_transaction = 0").Scan(&commits)
	return commits, err
}

// postgresCommits first asks whether this statement began the transaction. The two
// times are equal only then, and only if the driver sent it as one message, as
// drivers do for an Exec without arguments. Otherwise a savepoint settles it, at
// the price of an error in the server's log: only a transaction can have one.
func postgresCommits(ctx context.Context, conn *sql.Conn) (bool, error) {
	result, err := conn.ExecContext(ctx, "SELECT 1 WHERE transaction_timestamp() = statement_timestamp()")
	if err == nil {
		if rows, _ := result.RowsAffected(); rows == 1 {
			return true, nil
		}
		if _, err = conn.ExecContext(ctx, "SAVEPOINT keywright_probe"); err == nil {
			_, err = conn.ExecContext(ctx, "RELEASE keywright_probe")
		}
	}
	switch engine.Code(err) {
	case "25P01": // there is no transaction
		return true, nil
	case "25P02": // there is one, and it has failed
		return false, nil
	}
	return false, err
}

// sqliteCommits opens an empty transaction, which takes no lock and fails inside
// another. It cannot be cancelled, or it might leave that open.
func sqliteCommits(ctx context.Context, conn *sql.Conn) (bool, error) {
	_, err := conn.ExecContext(context.WithoutCancel(ctx), "BEGIN DEFERRED; COMMIT")
	if err != nil && strings.Contains(err.Error(), "within a transaction") {
		return false, nil
	}
	return err == nil, err
}
