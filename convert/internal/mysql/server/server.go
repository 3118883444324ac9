// Package server is what MySQL's recipe needs of a connection, whatever it converts:
// its settings, its locks and their time limit, old snapshots, and the lag of replicas.
package server

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

// A Server implements [recipe.Server] for one session on MySQL or MariaDB.
type Server struct {
	// connection is the server's ID for the session's connection.
	connection int64
	// packets says that the driver can send several statements at once.
	packets bool
	// stopWatching ends the watch over the current attempt.
	stopWatching func()
}

// CopyingVariable is a session variable that tells the stand-ins of the user's
// triggers that a write is only a copy. Our own session sets it for good. A
// trigger sets it to the time of its statement, so a value that an error leaves
// behind means nothing to later statements.
const CopyingVariable = "@keywright_copying"

// SQLMode lets every stored value be copied as it is, such as a zero date or a key of 0.
const SQLMode = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION"

// sessionSettings hold between steps. With foreign key checks off, rows can be
// copied in any order, and a foreign key can be added without a table copy. Results
// come as bytes, or MySQL would show each four-byte character of a definition as "????".
const sessionSettings = "SET character_set_client = utf8mb4, character_set_results = binary, " +
	"collation_connection = utf8mb4_general_ci, sql_mode = '" + SQLMode + "', time_zone = '+00:00', " +
	"timestamp = DEFAULT, autocommit = 1, completion_type = 0, foreign_key_checks = 0, unique_checks = 1, sql_quote_show_create = 1, " +
	"sql_safe_updates = 0, sql_big_selects = 1, sql_select_limit = 18446744073709551615, " +
	"lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, wait_timeout = 28800, " + CopyingVariable + " = 'always'"

// A named lock is server-wide, and its name has at most 64 characters.
const lockName = "CONCAT('keywright_convert_', CRC32(COALESCE(DATABASE(), '')))"

// Configure gives the session its settings.
func (r *Server) Configure(ctx context.Context, s *recipe.Session) error {
	noTimeLimit := "SET max_execution_time = 0, information_schema_stats_expiry = 0"
	if s.Engine == engine.MariaDB {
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

// TryLock takes a named lock.
func (*Server) TryLock(ctx context.Context, s *recipe.Session) (bool, error) {
	return recipe.Ask[bool](ctx, s, "SELECT COALESCE(GET_LOCK("+lockName+", 0), 0)")
}

// Locked asks after that lock.
func (*Server) Locked(ctx context.Context, s *recipe.Session) (bool, error) {
	return recipe.Ask[bool](ctx, s, "SELECT IS_USED_LOCK("+lockName+") IS NOT NULL")
}

// LongText is the type of the journal's column.
func (*Server) LongText() string { return "longtext CHARACTER SET utf8mb4" }

// Busy knows a lock's timeout, a deadlock, a statement that the watch has ended, and NOWAIT's refusal.
func (*Server) Busy(err error) bool {
	return slices.Contains([]string{"1205", "1213", "1317", "3572"}, engine.Code(err))
}

// Lag asks each replica, because a primary does not know how far behind they are.
func (*Server) Lag(ctx context.Context, s *recipe.Session) (time.Duration, error) {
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
