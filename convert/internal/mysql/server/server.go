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
	"strings"
	"time"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

// A Server has the state of one run on MySQL or MariaDB.
type Server struct {
	// packets says that the driver can send several statements at once.
	packets bool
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
func sessionSettings(s *recipe.Session) string {
	return "SET character_set_client = utf8mb4, character_set_results = binary, " +
		"collation_connection = utf8mb4_general_ci, sql_mode = '" + SQLMode + "', time_zone = '+00:00', " +
		"timestamp = DEFAULT, autocommit = 1, completion_type = 0, foreign_key_checks = 0, unique_checks = 1, sql_quote_show_create = 1, " +
		"sql_safe_updates = 0, sql_big_selects = 1, sql_select_limit = 18446744073709551615, wait_timeout = 28800, " + CopyingVariable + " = 'always', " +
		fmt.Sprintf("lock_wait_timeout = %d, innodb_lock_wait_timeout = %[1]d", (s.Options.LockWait+time.Second-1)/time.Second)
}

// lockName returns the name of the conversion lock, or of a worker's. A named lock is server-wide, and its name has at most 64 characters.
func lockName(worker int) string {
	return fmt.Sprintf("CONCAT('keywright_convert_', CRC32(COALESCE(DATABASE(), '')), '%s')", map[bool]string{true: fmt.Sprint("_", worker)}[worker > 0])
}

// Configure gives the session its settings.
func (r *Server) Configure(ctx context.Context, s *recipe.Session) error {
	// A foreign key to a non-unique index, and a row that breaks a check, are copied as they are.
	own := "SET max_execution_time = 0, information_schema_stats_expiry = 0 /*!80400 , restrict_fk_on_non_standard_key = OFF */ /*!80027 , innodb_ddl_buffer_size = 67108864 */"
	if s.Engine == engine.MariaDB {
		own = "SET max_statement_time = 0, check_constraint_checks = 0"
	}
	if err := s.Send(ctx, sessionSettings(s), own, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"); err != nil {
		return err
	}
	r.packets = s.Send(ctx, "DO 0; DO 0") == nil
	var database sql.NullString
	err := s.Conn.QueryRowContext(ctx, "SELECT CONNECTION_ID(), DATABASE()").Scan(&s.ID, &database)
	if err == nil && !database.Valid {
		return errors.New("the URL names no database: end it with the database that has the table")
	}
	return err
}

// TryLock takes a named lock, and looks for workers.
func (*Server) TryLock(ctx context.Context, s *recipe.Session) (bool, error) {
	query := "SELECT COALESCE(GET_LOCK(" + lockName(0) + ", 0), 0)"
	for worker := 1; worker < recipe.MostWorkers; worker++ {
		query += " AND IS_FREE_LOCK(" + lockName(worker) + ")"
	}
	return recipe.Ask[bool](ctx, s, query)
}

// Enlist takes a worker's lock.
func (*Server) Enlist(ctx context.Context, s *recipe.Session, worker int) error {
	return s.Send(ctx, "DO GET_LOCK("+lockName(worker)+", 0)")
}

// Locked asks after the conversion lock.
func (*Server) Locked(ctx context.Context, s *recipe.Session) (bool, error) {
	return recipe.Ask[bool](ctx, s, "SELECT IS_USED_LOCK("+lockName(0)+") IS NOT NULL")
}

// Blocker names the oldest transaction that has one of the tables open. Where the
// server does not show that, it names the oldest on a connection to this database.
func (*Server) Blocker(ctx context.Context, s *recipe.Session) string {
	const oldest = "SELECT CONCAT('connection ', p.id, ' (', p.user, ', in a transaction since ', trx_started, ')') FROM information_schema.innodb_trx " +
		"JOIN information_schema.processlist p ON p.id = trx_mysql_thread_id WHERE p.id <> CONNECTION_ID() AND %s ORDER BY trx_started LIMIT 1"
	touches := []string{"NULL"}
	if s.Journal != nil {
		touches = append(touches, recipe.Map(s.Journal.Touches, HexText)...)
	}
	if blocker, err := recipe.Ask[string](ctx, s, fmt.Sprintf(oldest, "p.id IN (SELECT processlist_id FROM performance_schema.metadata_locks JOIN performance_schema.threads "+
		"ON thread_id = owner_thread_id WHERE CAST(CONCAT(object_schema, '.', object_name) AS BINARY) IN ("+strings.Join(touches, ", ")+"))")); err == nil {
		return blocker
	}
	if blocker, err := recipe.Ask[string](ctx, s, fmt.Sprintf(oldest, "p.db = DATABASE()")); err == nil {
		return "another session, probably " + blocker
	}
	return ""
}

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

// Rows returns a statement's rows as text. A NULL is empty.
func Rows(ctx context.Context, s *recipe.Session, statement string) ([][]string, error) {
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

// HexText returns a literal that means the same in every character set and sql_mode.
func HexText(text string) string { return fmt.Sprintf("_utf8mb4 X'%x'", text) }

// TriggersOf selects the triggers of the table whose name follows.
const TriggersOf = " FROM information_schema.triggers WHERE event_object_schema = DATABASE() AND event_object_table = "

// TriggerNames returns the names of a table's triggers.
func TriggerNames(ctx context.Context, s *recipe.Session, table string) ([]string, error) {
	return s.Texts(ctx, "SELECT trigger_name"+TriggersOf+HexText(table))
}
