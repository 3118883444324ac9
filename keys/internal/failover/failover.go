// Package failover keeps a database's record of its last change of server.
//
// A database cannot see which commits it lost in a failover or a restore. It can
// see that it now runs on another incarnation of the server than the one that
// its record names. Leases and sequences then keep clear of what may be lost.
//
// The record is the row of keywright_namespaces whose name is empty, which no
// namespace can have. So it needs no migration, and older builds never read it.
package failover

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/keywright/keywright/internal/engine"
)

// A Record describes the latest incarnation that anyone has noticed. Its times
// are by the server's clock, or by the noticing caller's if that was ahead.
type Record struct {
	// Incarnation is its ID. It is empty if there is no record yet.
	Incarnation string
	// Noticed is when it was first noticed. It is zero for the incarnation on
	// which the tables were created, since nothing can have been lost before that.
	Noticed time.Time
	// PreviousEnd is a time by which the previous incarnation had stopped taking
	// writes. It is zero if none is known.
	PreviousEnd time.Time
	// LostReach is how far beyond PreviousEnd a lost lease may reach.
	LostReach time.Duration
	// Reach is the furthest ahead that any lease on this incarnation may reach.
	Reach time.Duration
	// SpareStart says where among the spare nodes to begin, from 0 up to 1.
	SpareStart float64
	// Revision is new at each write, and 0 if there is no record yet.
	Revision int64
}

// A Status is the record beside the incarnation that answers now.
type Status struct {
	Record  Record
	Current engine.Incarnation
	// RecordedEnd is set if the record names another incarnation. It is a time by
	// which that one had stopped taking writes.
	RecordedEnd time.Time
}

// Changed reports whether the record is missing or names another incarnation.
func (s Status) Changed() bool { return s.Record.Incarnation != s.Current.ID }

// Original reports whether the tables were created on the current incarnation.
func (s Status) Original() bool { return !s.Changed() && s.Record.Noticed.IsZero() }

// recordFormat is the text in the row's layout column. Times and durations are in microseconds.
const recordFormat = "server=%s noticed=%d previous_end=%d lost_reach=%d reach=%d spare_start=%f"

// Read returns the status. The engine must have incarnations.
func Read(ctx context.Context, e *engine.Engine, conn *sql.Conn) (s Status, err error) {
	if s.Record, err = readRecord(ctx, conn); err != nil {
		return s, err
	}
	if s.Current, err = e.Incarnation(ctx, conn); err != nil {
		return s, err
	}
	if s.Changed() && s.Record.Incarnation != "" {
		s.RecordedEnd = e.EndOf(ctx, conn, s.Record.Incarnation, s.Current)
	}
	return s, nil
}

func readRecord(ctx context.Context, conn *sql.Conn) (r Record, err error) {
	var text string
	err = engine.Retry(ctx, func() error {
		return conn.QueryRowContext(ctx, "SELECT layout, revision FROM keywright_namespaces WHERE namespace = ''").Scan(&text, &r.Revision)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return Record{}, nil
	}
	if err != nil {
		return Record{}, fmt.Errorf("read keywright_namespaces: %w", err)
	}
	var noticed, previousEnd, lostReach, reach int64
	if _, err := fmt.Sscanf(text, recordFormat, &r.Incarnation, &noticed, &previousEnd, &lostReach, &reach, &r.SpareStart); err != nil {
		return Record{}, fmt.Errorf("the row of keywright_namespaces with an empty name is damaged; delete it, and it is written anew: %w", err)
	}
	r.Noticed, r.PreviousEnd = fromMicros(noticed), fromMicros(previousEnd)
	r.LostReach, r.Reach = time.Duration(lostReach)*time.Microsecond, time.Duration(reach)*time.Microsecond
	return r, nil
}

// Swap writes next if the record still has old's revision, and reports whether it did.
func Swap(ctx context.Context, e *engine.Engine, conn *sql.Conn, old, next Record) (bool, error) {
	text := fmt.Sprintf(recordFormat, next.Incarnation, max(next.Noticed.UnixMicro(), 0), max(next.PreviousEnd.UnixMicro(), 0),
		next.LostReach.Microseconds(), next.Reach.Microseconds(), next.SpareStart)
	var affected int64
	var err error
	if old.Revision == 0 {
		insert := e.InsertIfNew("keywright_namespaces (namespace, layout, floor_us, frozen, revision) VALUES ('', ?, 0, 0, ?)")
		affected, err = e.Exec(ctx, conn, insert, text, NewRevision())
	} else {
		const update = "UPDATE keywright_namespaces SET layout = ?, revision = ? WHERE namespace = '' AND revision = ?"
		affected, err = e.Exec(ctx, conn, update, text, NewRevision(), old.Revision)
	}
	if err != nil {
		return false, fmt.Errorf("write to keywright_namespaces: %w", err)
	}
	return affected == 1, nil
}

// NewRevision returns a revision for a row. It is random, because a counter
// would give the same numbers again after a restore.
func NewRevision() int64 { return 1 + rand.Int64N(math.MaxInt64) } //nolint:gosec // not a secret

func fromMicros(us int64) time.Time {
	if us == 0 {
		return time.Time{}
	}
	return time.UnixMicro(us).UTC()
}
