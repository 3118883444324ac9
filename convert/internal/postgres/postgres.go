// Package postgres is the recipe for PostgreSQL.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/catalog"
	"github.com/keywright/keywright/internal/schema"
)

// A converter works with shadow columns. Each column gets a second one of the
// new type, which a trigger keeps equal and a CHECK constraint proves equal. One
// transaction then drops the originals and gives their names to the shadows.
type converter struct {
	// version is the server's, such as 180001.
	version int
	// written has recent positions in the primary's log, oldest first.
	written []logPosition
}

// New returns the recipe for one session.
func New() recipe.Recipe { return new(converter) }

type logPosition struct {
	bytes int64
	at    time.Time
}

// lockKey is the advisory lock of conversions. It is "kwcv" in ASCII, twice.
const lockKey = 0x6b776376

func (*converter) LongText() string { return "text" }

func (*converter) Read(ctx context.Context, s *recipe.Session, _ recipe.Request) (db *schema.Database, err error) {
	err = s.Retry(ctx, func() error {
		db, err = catalog.Read(ctx, s.Engine, s.Conn, catalog.Scope{Sizes: true})
		return err
	})
	return db, err
}

func (pg *converter) Configure(ctx context.Context, s *recipe.Session) error {
	if err := refusePooler(ctx, s); err != nil {
		return err
	}
	// Settings that this version lacks are left out by the join.
	_, err := s.Conn.ExecContext(ctx, `
		SELECT set_config(name, value, false) FROM (VALUES
			('lock_timeout', $1), ('statement_timeout', '0'), ('transaction_timeout', '0'), ('idle_session_timeout', '0'),
			('default_transaction_isolation', 'read committed'), ('jit', 'off'),
			-- A policy must raise an error, and never hide a row from the copy.
			('row_security', 'off'),
			-- Definitions must read back exactly as they were written out.
			('client_encoding', 'UTF8'), ('standard_conforming_strings', 'on'), ('extra_float_digits', '3'), ('DateStyle', 'ISO'),
			-- The server must soon notice that this client has gone, and free its locks.
			('idle_in_transaction_session_timeout', '30s'), ('tcp_keepalives_idle', '20'),
			('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '4')
		) AS wanted (name, value) JOIN pg_settings USING (name)`, millis(s.Options.LockWait))
	if err != nil {
		return err
	}
	// This ends a killed run's statement early. Old versions and Windows lack it.
	_ = s.Send(ctx, "SET client_connection_check_interval = '500ms'")
	return s.Conn.QueryRowContext(ctx, "SELECT current_setting('server_version_num')::int").Scan(&pg.version)
}

// refusePooler refuses a pooler that moves a client between server sessions.
// While a second client holds a transaction open, such a pooler must give the
// first client another session than before, or have given its session away.
func refusePooler(ctx context.Context, s *recipe.Session) error {
	const ask = "SELECT pg_backend_pid()"
	var before, other, after int
	if err := s.Conn.QueryRowContext(ctx, ask).Scan(&before); err != nil {
		return engine.Explain(err)
	}
	tx, err := s.Pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has only read
	err = tx.QueryRowContext(ctx, ask).Scan(&other)
	if err == nil && other != before {
		err = s.Conn.QueryRowContext(ctx, ask).Scan(&after)
	}
	if err == nil && after != before || engine.Code(err) == "42P05" || engine.Code(err) == "26000" {
		return errors.New("a conversion needs a session of its own: connect to PostgreSQL directly, not through a pooler in transaction mode")
	}
	return err
}

func (*converter) TryLock(ctx context.Context, s *recipe.Session) (taken bool, err error) {
	err = s.Conn.QueryRowContext(ctx, "SELECT pg_try_advisory_lock($1, $1)", lockKey).Scan(&taken)
	return taken, err
}

func (*converter) Locked(ctx context.Context, s *recipe.Session) (held bool, err error) {
	err = s.Conn.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
			WHERE locktype = 'advisory' AND datname = current_database() AND classid = $1 AND objid = $1 AND objsubid = 2)`,
		lockKey).Scan(&held)
	return held, err
}

// LimitWaits has nothing to do, because the session has a lock_timeout.
func (*converter) LimitWaits(_ context.Context, _ *recipe.Session, attempt func() error) error {
	return attempt()
}

func (*converter) Busy(err error) bool {
	state := engine.Code(err)
	return state == "55P03" || state == "40P01" || errors.Is(err, errTooSlow)
}

// errTooSlow marks a transaction that met a statement_timeout of our own.
var errTooSlow = errors.New("it took too long")

// atOnce sends a whole transaction as one message. The server never waits for
// the client while it holds the locks, so a slow network cannot prolong a stall.
func atOnce(ctx context.Context, s *recipe.Session, statements []string) error {
	_, err := s.Conn.ExecContext(ctx, "BEGIN;\n"+strings.Join(statements, ";\n")+";\nCOMMIT")
	if err == nil {
		return nil
	}
	_ = s.Send(ctx, "ROLLBACK") // if this fails, the connection is gone
	if engine.Code(err) == "57014" {
		return fmt.Errorf("%w: %w", errTooSlow, err)
	}
	return explain(err)
}

// explain adds the server's detail to an error whose message does not say which
// object or key is at fault. Other details are left out, because they quote whole rows.
func explain(err error) error {
	var failure interface{ SQLState() string }
	if !errors.As(err, &failure) || !slices.Contains([]string{"2BP01", "23503", "23505"}, failure.SQLState()) {
		return err
	}
	// Each driver's error has this field, and no method for it.
	detail := reflect.Indirect(reflect.ValueOf(failure)).FieldByName("Detail")
	if detail.Kind() != reflect.String || detail.Len() == 0 {
		return err
	}
	return fmt.Errorf("%w: %s", err, strings.ReplaceAll(detail.String(), "\n", "; "))
}

// patiently runs statements whose locks do not block the application, and lets them wait.
func patiently(ctx context.Context, s *recipe.Session, statements ...string) error {
	if err := s.Send(ctx, "SET lock_timeout = 0"); err != nil {
		return err
	}
	if err := s.Send(ctx, statements...); err != nil {
		_ = s.Send(ctx, "SET lock_timeout = "+millis(s.Options.LockWait))
		return explain(err)
	}
	return s.Send(ctx, "SET lock_timeout = "+millis(s.Options.LockWait))
}

// patientStep returns a step of statements for patiently.
func patientStep(phase recipe.Phase, title string, statements ...string) recipe.Step {
	return recipe.Step{Phase: phase, Title: title, SQL: statements, Run: func(ctx context.Context, s *recipe.Session) error {
		return s.Retry(ctx, func() error { return patiently(ctx, s, statements...) })
	}}
}

// Lag returns the age of the oldest position in the log that some replica has not reached.
func (pg *converter) Lag(ctx context.Context, s *recipe.Session) (time.Duration, error) {
	var written int64
	var replayed sql.NullInt64
	err := s.Conn.QueryRowContext(ctx, `SELECT (pg_current_wal_flush_lsn() - '0/0')::bigint,
		(SELECT min(replay_lsn - '0/0')::bigint FROM pg_stat_replication)`).Scan(&written, &replayed)
	if err != nil {
		return 0, err
	}
	for i, replica := range s.Options.Replicas {
		var at sql.NullInt64
		err := replica.QueryRowContext(ctx, "SELECT (pg_last_wal_replay_lsn() - '0/0')::bigint WHERE pg_is_in_recovery()").Scan(&at)
		if errors.Is(err, sql.ErrNoRows) {
			return 0, errors.New("a server that --replica names is not a replica")
		} else if err != nil {
			return 0, err
		}
		if i == 0 || at.Int64 < replayed.Int64 {
			replayed = at
		}
	}
	pg.written = slices.DeleteFunc(append(pg.written, logPosition{written, time.Now()}), func(p logPosition) bool {
		return !replayed.Valid || p.bytes <= replayed.Int64
	})
	if len(pg.written) == 0 {
		return 0, nil
	}
	return time.Since(pg.written[0].at), nil
}

func millis(d time.Duration) string { return strconv.FormatInt(max(d.Milliseconds(), 1), 10) }

func quote(name string) string { return engine.Postgres.Quote(name) }

func quoteName(name schema.Name) string { return engine.Postgres.QuoteName(name) }

// require returns a PL/pgSQL statement that fails with a message unless a condition holds.
func require(condition, message string) string {
	return fmt.Sprintf("IF (%s) IS NOT TRUE THEN RAISE EXCEPTION USING MESSAGE = %s; END IF", condition, recipe.Literal(message))
}

// block returns PL/pgSQL statements as a quoted body.
func block(statements ...string) string {
	return body("BEGIN " + strings.Join(statements, "; ") + "; END")
}

// body quotes the body of a function or of a DO statement.
func body(body string) string {
	tag := "$kw$"
	for strings.Contains(body, tag) {
		tag = "$kw" + tag[1:]
	}
	return tag + " " + body + " " + tag
}
