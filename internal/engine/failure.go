package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
)

// A failure is what an error from a database means to us.
type failure int

const (
	otherFailure failure = iota
	// tryAgain means that the engine undid the statement or its transaction, or
	// never began it, and that the cause will pass.
	tryAgain
	missingTable
	denied
	timedOut
	badValue
	// pooledStatement means that a statement was prepared on one connection to
	// the server and used on another.
	pooledStatement
	// readOnly means that the server takes no writes, as a replica or a demoted primary does.
	readOnly
	unreachable
)

// classify says what err means. No driver is imported, so their errors are known
// by their methods or by their text.
func classify(err error) failure {
	switch code := Code(err); {
	case err == nil:
		return otherFailure
	case len(code) == len("40P01"):
		return postgresFailure(code, err)
	case code != "":
		return mysqlFailure(code, err)
	case lostConnection(err):
		return unreachable
	}
	return sqliteFailure(err)
}

func lostConnection(err error) bool {
	var network *net.OpError
	return errors.As(err, &network) || errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		strings.HasSuffix(err.Error(), "invalid connection") // MySQL's driver
}

// ReadOnly reports whether err says that the server takes no writes.
func ReadOnly(err error) bool { return classify(err) == readOnly }

// Outage reports whether err says that the server is away, overloaded or
// read-only. That can pass by itself, as a wrong password or a missing grant cannot.
func Outage(err error) bool {
	f := classify(err)
	return f == unreachable || f == readOnly || f == tryAgain || TimedOut(err)
}

// MissingTable reports whether err says that a table does not exist.
func MissingTable(err error) bool { return classify(err) == missingTable }

// Denied reports whether err says that the session lacks a privilege.
func Denied(err error) bool { return classify(err) == denied }

// TimedOut reports whether err says that a statement ran, or waited for a lock,
// for longer than it may.
func TimedOut(err error) bool {
	return classify(err) == timedOut || errors.Is(err, context.DeadlineExceeded)
}

// BadValue reports whether err is PostgreSQL's refusal to read a value as its type.
func BadValue(err error) bool { return classify(err) == badValue }

var errPooledStatement = errors.New("a pooler such as PgBouncer in transaction mode does not keep prepared statements; " +
	"set max_prepared_statements in PgBouncer 1.21 or later, " +
	"or add default_query_exec_mode=exec to pgx's URL (binary_parameters=yes to lib/pq's)")

// Explain adds the remedy to an error whose cause is a setting. It returns any
// other error, and nil, unchanged.
func Explain(err error) error {
	if classify(err) == pooledStatement && !errors.Is(err, errPooledStatement) {
		return fmt.Errorf("%w: %w", err, errPooledStatement)
	}
	return err
}
