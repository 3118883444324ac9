// Package server is what PostgreSQL's recipe needs of a connection, whatever it converts:
// its settings, its locks, old snapshots, and the lag of replicas.
package server

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

// A Server has the state of one run on PostgreSQL.
type Server struct {
	// written has recent positions in the primary's log, oldest first.
	written []logPosition
	// holder is the server process that kept the last attempt from its locks, or 0.
	holder int64
}

// lockKey is the advisory lock of conversions, and "kwcv" in ASCII. The first
// session holds (lockKey, lockKey), and the workers share (lockKey, 0).
const lockKey = 0x6b776376

// Configure gives a session its settings.
func (*Server) Configure(ctx context.Context, s *recipe.Session) error {
	if err := refusePooler(ctx, s); err != nil {
		return err
	}
	// Settings that this version lacks are left out.
	_, err := s.Conn.ExecContext(ctx, `
		SELECT set_config(name, value, false) FROM (VALUES
			('lock_timeout', $1), ('statement_timeout', '0'), ('transaction_timeout', '0'), ('idle_session_timeout', '0'),
			('default_transaction_isolation', 'read committed'), ('jit', 'off'),
			-- A policy must raise an error, and never hide a row from the copy.
			('row_security', 'off'),
			-- Definitions must read back exactly as they were written out.
			('client_encoding', 'UTF8'), ('standard_conforming_strings', 'on'), ('extra_float_digits', '3'), ('DateStyle', 'ISO'),
			('check_function_bodies', 'off'), ('default_tablespace', ''),
			-- The server must soon notice that this client has gone, and free its locks.
			('idle_in_transaction_session_timeout', '30s'), ('tcp_keepalives_idle', '20'),
			('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '4')
		) AS wanted (name, value) WHERE current_setting(name, true) IS NOT NULL`, millis(s.Options.LockWait))
	if err != nil {
		return err
	}
	// This ends a killed run's statement early. Windows lacks it.
	_ = s.Send(ctx, "SET client_connection_check_interval = '500ms'")
	return nil
}

// refusePooler refuses a pooler that moves a client between server sessions.
// While a second client holds a transaction open, such a pooler must give the
// first client another session than before, or have given its session away.
func refusePooler(ctx context.Context, s *recipe.Session) error {
	const ask = "SELECT pg_backend_pid()"
	var other, after int64
	if err := s.Conn.QueryRowContext(ctx, ask).Scan(&s.ID); err != nil {
		return engine.Explain(err)
	}
	tx, err := s.Pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has only read
	err = tx.QueryRowContext(ctx, ask).Scan(&other)
	if err == nil && other != s.ID {
		err = s.Conn.QueryRowContext(ctx, ask).Scan(&after)
	}
	if err == nil && after != s.ID || engine.Code(err) == "42P05" || engine.Code(err) == "26000" {
		return errors.New("a conversion needs a session of its own: connect to PostgreSQL directly, not through a pooler in transaction mode")
	}
	return err
}

// TryLock takes the advisory lock, and looks for workers.
func (*Server) TryLock(ctx context.Context, s *recipe.Session) (bool, error) {
	return recipe.Ask[bool](ctx, s, "SELECT CASE WHEN pg_try_advisory_lock($1, $1) THEN pg_try_advisory_xact_lock($1, 0) ELSE false END", lockKey)
}

// Enlist takes the workers' lock.
func (*Server) Enlist(ctx context.Context, s *recipe.Session, _ int) error {
	return s.Exec(ctx, fmt.Sprintf("SELECT pg_advisory_lock_shared(%d, 0)", lockKey))
}

// Locked asks after those locks.
func (*Server) Locked(ctx context.Context, s *recipe.Session) (bool, error) {
	return recipe.Ask[bool](ctx, s, `SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE locktype = 'advisory' AND datname = current_database() AND classid = $1 AND objsubid = 2)`, lockKey)
}

// LimitWaits has nothing to do, because the session has a lock_timeout.
func (*Server) LimitWaits(_ context.Context, _ *recipe.Session, attempt func() error) error {
	return attempt()
}

// Busy knows a lock's timeout and a deadlock.
func (*Server) Busy(err error) bool {
	state := engine.Code(err)
	return state == "55P03" || state == "40P01" || errors.Is(err, errHeld)
}

// session describes a row of pg_stat_activity. It leaves the query out, which may hold secrets.
const session = `format('the server process %s (%s)', pid,
	concat_ws(', ', COALESCE(usename, backend_type, 'autovacuum'), NULLIF(application_name, ''), 'in a transaction since ' || xact_start::timestamptz(0)))`

// Blocker names the process that the last attempt met, or else the oldest that has locked one of the tables.
func (pg *Server) Blocker(ctx context.Context, s *recipe.Session) string {
	touches := []string{"NULL"}
	if s.Journal != nil {
		touches = append(touches, recipe.Map(s.Journal.Touches, recipe.Literal)...)
	}
	locks := "pg_locks JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = relnamespace WHERE " + blocking +
		" AND nspname || '.' || relname IN (" + strings.Join(touches, ", ") + ")"
	blocker, _ := recipe.Ask[string](ctx, s, fmt.Sprintf(`SELECT %s FROM pg_stat_activity
		WHERE pid = %d OR pid <> pg_backend_pid() AND datname = current_database() AND pid IN (SELECT pid FROM %s)
		ORDER BY pid = %[2]d DESC, xact_start LIMIT 1`, session, pg.holder, locks))
	if blocker == "" { // a prepared transaction has no process
		blocker, _ = recipe.Ask[string](ctx, s, `SELECT format('the prepared transaction %L', gid) FROM pg_prepared_xacts p JOIN pg_locks own ON transactionid = transaction
			WHERE p.database = current_database() AND own.granted AND own.virtualtransaction IN (SELECT virtualtransaction FROM `+locks+") ORDER BY prepared LIMIT 1")
	}
	return blocker
}
