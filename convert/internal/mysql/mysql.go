// Package mysql is the recipe for MySQL and MariaDB.
//
// A conversion builds a second table beside each member,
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
package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/schema"
)

// Recipe is the recipe for MySQL and MariaDB. It works in the connection's
// current database, so its statements name no other.
type Recipe struct {
	mariaDB bool
	// connection is the server's ID for the session's connection.
	connection int64
	// packets says that the driver can send several statements at once.
	packets bool
	// used is the database that a script is for, if that is not the one in the URL.
	used string
	// stopWatching ends the watch over the current attempt.
	stopWatching func()
}

// New returns the recipe for one session.
func New(mariaDB bool) *Recipe { return &Recipe{mariaDB: mariaDB} }

var quote = engine.MySQL.Quote

// sqlMode lets every stored value be copied as it is, such as a zero date or a key of 0.
const sqlMode = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION"

// sessionSettings are the session's settings. With foreign key checks off, rows can be
// copied in any order, and a foreign key can be added without a table copy. Results
// come as bytes, or MySQL would show each four-byte character of a definition as "????".
const sessionSettings = "SET character_set_client = utf8mb4, character_set_results = binary, " +
	"collation_connection = utf8mb4_general_ci, sql_mode = '" + sqlMode + "', time_zone = '+00:00', " +
	"timestamp = DEFAULT, autocommit = 1, completion_type = 0, foreign_key_checks = 0, unique_checks = 1, sql_quote_show_create = 1, " +
	"sql_safe_updates = 0, sql_big_selects = 1, sql_select_limit = 18446744073709551615, " +
	"lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, wait_timeout = 28800, " + copyingVariable + " = 'always'"

// A named lock is server-wide, and its name has at most 64 characters.
const lockName = "CONCAT('keywright_convert_', CRC32(COALESCE(DATABASE(), '')))"

func (r *Recipe) Configure(ctx context.Context, s *recipe.Session) error {
	noTimeLimit := "SET max_execution_time = 0, information_schema_stats_expiry = 0"
	if r.mariaDB {
		noTimeLimit = "SET max_statement_time = 0"
	}
	if err := s.Send(ctx, sessionSettings, noTimeLimit, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"); err != nil {
		return err
	}
	r.packets = s.Send(ctx, "DO 0; DO 0") == nil
	var database sql.NullString
	err := s.Conn.QueryRowContext(ctx, "SELECT CONNECTION_ID(), DATABASE()").Scan(&r.connection, &database)
	if err == nil && !database.Valid {
		return errors.New("the URL names no database: end it with the database that has the table")
	}
	return err
}

// Read reads the current database. A script may be for another, which the request then names.
func (r *Recipe) Read(ctx context.Context, s *recipe.Session, request recipe.Request) (db *schema.Database, err error) {
	read := func() error {
		db, err = catalog.Read(ctx, s.Engine, s.Conn, catalog.Scope{Sizes: true})
		return err
	}
	if err := s.Retry(ctx, read); err != nil || !request.Script {
		return db, err
	}
	if _, _, missing := recipe.FindKey(db, request); missing != nil {
		if other, _, qualified := strings.Cut(request.Table, "."); qualified && s.Send(ctx, "USE "+quote(other)) == nil {
			r.used, err = other, s.Retry(ctx, read)
		}
	}
	return db, err
}

func (*Recipe) TryLock(ctx context.Context, s *recipe.Session) (bool, error) {
	return ask[bool](ctx, s, "SELECT COALESCE(GET_LOCK("+lockName+", 0), 0)")
}

func (*Recipe) Locked(ctx context.Context, s *recipe.Session) (bool, error) {
	return ask[bool](ctx, s, "SELECT IS_USED_LOCK("+lockName+") IS NOT NULL")
}

func (*Recipe) LongText() string { return "longtext CHARACTER SET utf8mb4" }

// The servers' error numbers.
const lockWait, deadlock, interrupted, noWait, notInEngine = "1205", "1213", "1317", "3572", "1932"

// failedWith reports whether an error has one of the numbers.
func failedWith(err error, numbers ...string) bool {
	return slices.Contains(numbers, engine.Code(err))
}

func (*Recipe) Busy(err error) bool {
	return failedWith(err, lockWait, deadlock, interrupted, noWait)
}

// Lag asks each replica, because a primary does not know how far behind they are.
func (*Recipe) Lag(ctx context.Context, s *recipe.Session) (time.Duration, error) {
	var worst time.Duration
	for i, replica := range s.Options.Replicas {
		channels, err := engine.Rows(ctx, replica, "SHOW REPLICA STATUS")
		if err != nil {
			return 0, fmt.Errorf("replica %d: %w", i+1, err)
		}
		if len(channels) == 0 {
			return 0, fmt.Errorf("--replica number %d is no replica", i+1)
		}
		for _, status := range channels {
			seconds, err := strconv.Atoi(status.Text("Seconds_Behind_Source") + status.Text("Seconds_Behind_Master"))
			if err != nil {
				return 0, fmt.Errorf("--replica number %d has stopped replicating: start it, or leave it out", i+1)
			}
			worst = max(worst, time.Duration(seconds)*time.Second)
		}
	}
	return worst, nil
}

// ask returns the one value that a query yields.
func ask[T any](ctx context.Context, s *recipe.Session, query string, args ...any) (T, error) {
	var value T
	err := s.Conn.QueryRowContext(ctx, query, args...).Scan(&value)
	return value, err
}

// readRows returns a statement's rows as text. A NULL is empty.
func readRows(ctx context.Context, s *recipe.Session, statement string) ([][]string, error) {
	rows, err := engine.Rows(ctx, s.Conn, statement)
	if err != nil {
		return nil, fmt.Errorf("%w, in: %.300s", err, statement)
	}
	texts := make([][]string, len(rows))
	for i, row := range rows {
		texts[i] = row.Texts()
	}
	return texts, nil
}

func mapTo[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}
