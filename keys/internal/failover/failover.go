// Package failover keeps a database's record of its last change of server, in
// the one row of keywright_server.
//
// A database cannot see which commits it lost in a failover or a restore. It can
// see that it now runs on another incarnation of the server than the one that
// its record names. Leases and sequences then keep clear of what may be lost.
package failover

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys"
)

// A Record describes the latest incarnation that anyone has noticed. It is the
// zero value if the row is missing.
type Record struct {
	// Incarnation is its ID.
	Incarnation string
	// NodesTable tells this copy of keywright_nodes from one that is loaded from a dump.
	NodesTable string
	// CreatedAt is when the first record was written.
	CreatedAt time.Time
	// ChangedAt is a time by which every earlier incarnation had stopped taking
	// writes. It is zero on the one on which the tables were created.
	ChangedAt time.Time
	// Revision is new at each write.
	Revision int64
}

// A Status is the record beside the incarnation that answers now.
type Status struct {
	Record  Record
	Current engine.Incarnation
	// NodesTable is the present value of the record's field, or empty if the server cannot tell.
	NodesTable string
}

// Changed reports whether commits may have been lost since the record was written.
func (s Status) Changed() bool { return s.Record.Incarnation != s.Current.ID || s.reloaded() }

func (s Status) reloaded() bool { return s.NodesTable != "" && s.NodesTable != s.Record.NodesTable }

// Original reports whether the tables were created on the current incarnation.
func (s Status) Original() bool { return !s.Changed() && s.Record.ChangedAt.IsZero() }

// Lag returns how far the server's clock is behind a caller's that was read after
// the status. The new server's clock may be behind the old one's too, so a change
// is dated by the later of the two clocks.
func (s Status) Lag(clock time.Time) time.Duration { return max(clock.Sub(s.Current.Now), 0) }

// nodesTable has each dialect's expression for [Record.NodesTable]. Its value
// changes when the table is created anew, and on PostgreSQL when it is truncated.
var nodesTable = map[string]string{
	"mysql": "(SELECT CAST(UNIX_TIMESTAMP(create_time) AS SIGNED) FROM information_schema.tables " +
		"WHERE table_schema = DATABASE() AND table_name = 'keywright_nodes')",
	"postgres": "(SELECT system_identifier FROM pg_control_system()) || '/' || pg_relation_filenode('keywright_nodes')",
}

// Read returns the status. The engine must have incarnations.
func Read(ctx context.Context, e *engine.Engine, conn *sql.Conn) (s Status, err error) {
	var present, incarnation, recorded sql.NullString
	var created, changed, revision sql.NullInt64
	query := "SELECT " + nodesTable[e.Name] + ", incarnation, nodes_table, created_us, changed_us, revision " +
		"FROM (SELECT 1 AS one) AS always LEFT JOIN keywright_server ON id = one"
	err = engine.Retry(ctx, func() error {
		return conn.QueryRowContext(ctx, query).Scan(&present, &incarnation, &recorded, &created, &changed, &revision)
	})
	if err != nil {
		return s, TableError("keywright_server", err)
	}
	s.Record = Record{incarnation.String, recorded.String, timeOf(created), timeOf(changed), revision.Int64}
	if s.Current, err = e.Incarnation(ctx, conn); err != nil {
		return s, err
	}
	if !s.Current.IsCluster() { // each member has a copy of its own
		s.NodesTable = present.String
	}
	return s, nil
}

func timeOf(micros sql.NullInt64) time.Time {
	if micros.Int64 == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros.Int64).UTC()
}

// Note records a change to the status's incarnation, unless the record was
// written meanwhile. Read again afterwards.
//
// The change is dated by the write, plus the lag. Nothing earlier is safe: the status
// may be from a replica whose primary was still running, and a restored copy, which
// looks like the same server restarted, may start long before the original stops.
func Note(ctx context.Context, e *engine.Engine, conn *sql.Conn, s Status, lag time.Duration) (err error) {
	changed := e.NowMicros + " + ?"
	statement := e.InsertIfNew("keywright_server (incarnation, nodes_table, changed_us, revision, id, created_us) "+
		"VALUES (?, ?, "+changed+", ?, 1, "+e.NowMicros+")", "id")
	args := []any{s.Current.ID, s.NodesTable, lag.Microseconds(), NewRevision()}
	if s.Record.Revision != 0 {
		statement = "UPDATE keywright_server SET incarnation = ?, nodes_table = ?, changed_us = " + changed + ", revision = ? WHERE id = 1 AND revision = ?"
		args = append(args, s.Record.Revision)
	}
	if _, err := e.Exec(ctx, conn, statement, args...); err != nil {
		return TableError("keywright_server", err)
	}
	return nil
}

// TableError describes an error from one of the tables that migration 2 added.
// MySQL denies a table that is missing, unless the role has rights on the whole database.
func TableError(table string, err error) error {
	switch {
	case engine.MissingTable(err):
		return fmt.Errorf("%w: migration 2 adds %s, and 'keywright migrate sql' prints it for a tool of your own: %w", keys.ErrNotMigrated, table, err)
	case engine.Denied(err):
		return fmt.Errorf("apply migration 2, which adds %s, and grant SELECT, INSERT and UPDATE on that table: %w", table, err)
	}
	return fmt.Errorf("use %s: %w", table, err)
}

// NewRevision returns a revision for a row. It is random, because a counter
// would give the same numbers again after a restore.
func NewRevision() int64 { return 1 + rand.Int64N(math.MaxInt64) } //nolint:gosec // not a secret
