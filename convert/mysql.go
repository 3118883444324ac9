package convert

// On MySQL and MariaDB a conversion builds a second table beside each member,
// called its copy, and swaps them all with one RENAME TABLE.
//
// Triggers repeat the application's writes on the copies. Cascades fire no
// triggers, so the copies have foreign keys of their own, which repeat those.
// While a copy is incomplete a cascade can miss it, and it drifts. Drifted rows
// are mended, and each copy is then proved equal to its original in one snapshot.
// From that moment both get the same writes under the same rules, so they stay equal.
//
// The names of triggers, foreign keys and MySQL's checks are unique in a
// database. The copies use stand-ins, and get the real names after the swap.

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// mysqlRecipe is the recipe for MySQL and MariaDB. It works in the connection's
// current database, so its statements name no other.
type mysqlRecipe struct {
	mariaDB bool
	// connection is the server's ID for the session's connection.
	connection int64
	// packets says that the driver can send several statements at once.
	packets bool
	// stopWatching ends the watch over the current attempt.
	stopWatching func()
}

var myQuote = engine.MySQL.Quote

// myMode lets every stored value be copied as it is, such as a zero date or a key of 0.
const myMode = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION"

// mySettings are the session's settings. With foreign key checks off, rows can be
// copied in any order, and a foreign key can be added without a table copy. Results
// come as bytes, or MySQL would show each four-byte character of a definition as "????".
const mySettings = "SET character_set_client = utf8mb4, character_set_results = binary, " +
	"collation_connection = utf8mb4_general_ci, sql_mode = '" + myMode + "', time_zone = '+00:00', " +
	"timestamp = DEFAULT, autocommit = 1, completion_type = 0, foreign_key_checks = 0, unique_checks = 1, sql_quote_show_create = 1, " +
	"sql_safe_updates = 0, sql_big_selects = 1, sql_select_limit = 18446744073709551615, " +
	"lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, wait_timeout = 28800, " + myCopying + " = 'always'"

// A named lock is server-wide, and its name has at most 64 characters.
const myLockName = "CONCAT('keywright_convert_', CRC32(COALESCE(DATABASE(), '')))"

func (r *mysqlRecipe) configure(ctx context.Context, s *session) error {
	noTimeLimit := "SET max_execution_time = 0, information_schema_stats_expiry = 0"
	if r.mariaDB {
		noTimeLimit = "SET max_statement_time = 0"
	}
	if err := s.send(ctx, mySettings, noTimeLimit, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"); err != nil {
		return err
	}
	r.packets = s.send(ctx, "DO 0; DO 0") == nil
	var database sql.NullString
	err := s.conn.QueryRowContext(ctx, "SELECT CONNECTION_ID(), DATABASE()").Scan(&r.connection, &database)
	if err == nil && !database.Valid {
		return errors.New("the URL names no database: end it with the database that has the table")
	}
	return err
}

func (*mysqlRecipe) read(ctx context.Context, s *session, _ Request) (*schema.Database, error) {
	var db *schema.Database
	err := s.retry(ctx, func() (err error) {
		db, err = s.engine.ReadSchema(ctx, s.conn, engine.Scope{Sizes: true})
		return err
	})
	return db, err
}

func (*mysqlRecipe) tryLock(ctx context.Context, s *session) (bool, error) {
	return myAsk[bool](ctx, s, "SELECT COALESCE(GET_LOCK("+myLockName+", 0), 0)")
}

func (*mysqlRecipe) locked(ctx context.Context, s *session) (bool, error) {
	return myAsk[bool](ctx, s, "SELECT IS_USED_LOCK("+myLockName+") IS NOT NULL")
}

func (*mysqlRecipe) longText() string { return "longtext CHARACTER SET utf8mb4" }

var myErrorNumber = regexp.MustCompile(`\bError (\d{4})(?: \(\w{5}\))?: `)

// The servers' error numbers.
const myLockWait, myDeadlock, myInterrupted, myNoWait, myNotInEngine = "1205", "1213", "1317", "3572", "1932"

// myFailedWith reports whether an error has one of the numbers.
func myFailedWith(err error, numbers ...string) bool {
	match := myErrorNumber.FindStringSubmatch(fmt.Sprint(err))
	return match != nil && slices.Contains(numbers, match[1])
}

func (*mysqlRecipe) busy(err error) bool {
	return myFailedWith(err, myLockWait, myDeadlock, myInterrupted, myNoWait)
}

// lag asks each replica, because a primary does not know how far behind they are.
func (*mysqlRecipe) lag(ctx context.Context, s *session) (time.Duration, error) {
	var worst time.Duration
	for i, replica := range s.options.Replicas {
		channels, err := myShow(ctx, replica, "SHOW REPLICA STATUS")
		if err != nil {
			return 0, fmt.Errorf("replica %d: %w", i+1, err)
		}
		if len(channels) == 0 {
			return 0, fmt.Errorf("--replica number %d is no replica", i+1)
		}
		for _, status := range channels {
			seconds, err := strconv.Atoi(status["Seconds_Behind_Source"] + status["Seconds_Behind_Master"])
			if err != nil {
				return 0, fmt.Errorf("--replica number %d has stopped replicating: start it, or leave it out", i+1)
			}
			worst = max(worst, time.Duration(seconds)*time.Second)
		}
	}
	return worst, nil
}

// myAsk returns the one value that a query yields.
func myAsk[T any](ctx context.Context, s *session, query string, args ...any) (T, error) {
	var value T
	err := s.conn.QueryRowContext(ctx, query, args...).Scan(&value)
	return value, err
}

// myShow returns a statement's rows by column name. A NULL is empty.
func myShow(ctx context.Context, q engine.Querier, statement string) ([]map[string]string, error) {
	names, rows, err := myRows(ctx, q, statement)
	shown := make([]map[string]string, len(rows))
	for i, row := range rows {
		shown[i] = map[string]string{}
		for c, name := range names {
			shown[i][name] = row[c]
		}
	}
	return shown, err
}

// myRows returns a statement's column names, and its rows as text. A NULL is empty.
func myRows(ctx context.Context, q engine.Querier, statement string) (names []string, all [][]string, err error) {
	rows, err := q.QueryContext(ctx, statement)
	if err != nil {
		return nil, nil, fmt.Errorf("%w, in: %.300s", err, statement)
	}
	defer rows.Close()
	if names, err = rows.Columns(); err != nil {
		return nil, nil, err
	}
	values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, nil, err
		}
		all = append(all, myMap(values, func(v sql.NullString) string { return v.String }))
	}
	return names, all, rows.Err()
}

func myMap[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}
