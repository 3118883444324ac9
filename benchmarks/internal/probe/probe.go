// Package probe gives the benchmark a place to work on a server, and reads
// figures from the engine. What differs between engines sits in their files.
//
// A probe that fails costs only its own figures: they stay nil, and the
// evidence gains a note with the cause and the remedy.
package probe

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/pressly/goose/v3"

	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/benchmarks/internal/shape"
	"github.com/keywright/keywright/internal/engine"
)

// Counters are an engine's running totals; nil where it has none to give.
type Counters struct {
	PagesRead, LogBytes, Splits *int64
}

// Since returns how much each total grew.
func (c Counters) Since(start Counters) Counters {
	grew := func(now, then *int64) *int64 {
		if now == nil || then == nil || *now < *then {
			return nil
		}
		return new(*now - *then)
	}
	return Counters{grew(c.PagesRead, start.PagesRead), grew(c.LogBytes, start.LogBytes), grew(c.Splits, start.Splits)}
}

// A Probe is one engine's way of creating and measuring tables.
type Probe interface {
	// Counters reads the running totals. The writers must be idle, and each
	// must be a pool of one connection.
	Counters(ctx context.Context, t Table, writers []*sql.DB, e *results.Evidence) Counters
	// Storage measures every index. It leaves the splits to the caller, who
	// knows whether the table has seen anything but inserts.
	Storage(ctx context.Context, t Table, e *results.Evidence) results.Storage
	// Splits fills in the splits of a table that has only been inserted into,
	// unless an intrusion has counted them. intruded says whether one was tried.
	Splits(run *results.Run, intruded bool)
	// Settle lets the engine clear away deleted rows and refresh its statistics.
	Settle(ctx context.Context, t Table) error
	// Rebuild builds every index afresh, and returns the table that has them.
	Rebuild(ctx context.Context, t Table) (Table, error)
	// Intrude starts the measurements that affect the whole server.
	Intrude(ctx context.Context, t Table, e *results.Evidence) Intrusion
	// LockSQL returns what the auto-increment experiment needs, or false if
	// the engine has one writer at a time whatever the key.
	LockSQL() (LockSQL, bool)

	// Facts returns what is fixed for this server.
	Facts() Facts

	describe(ctx context.Context, info *results.Server) error
	// canNumber reports whether the engine can put a counter on the key's column.
	canNumber(t shape.Table) bool
	ddl(t Table) []string
}

// Facts are what the benchmark must know about a server in order to measure it.
type Facts struct {
	PageBytes int64
	// SparePages is the number of pages in an index's measured size that do not
	// grow with it: those that hold no rows, and the empty part of the last leaf.
	SparePages float64
	// ExtentBytes, if not 0, is the step of the sizes that remain where leaf pages cannot be read.
	ExtentBytes int64
	// Clustered says that the primary key holds the rows, and that every other
	// index holds a copy of the key.
	Clustered bool
	// InProcess says that the engine runs inside the client.
	InProcess bool
	// TimeSQL is the column type for a time in microseconds.
	TimeSQL string
	// WriterSQL, if set, prepares a connection for writing made-up rows.
	WriterSQL string

	goose         goose.Dialect
	currentSchema string // a query
	leftovers     string // a query for the schema and name of whatever has our prefix
	dropSchema    string // a format; empty where there are no schemas
}

// An Intrusion is a change to the whole server that lasts for one table's inserts.
type Intrusion interface {
	// Step runs before each stretch of inserts.
	Step(ctx context.Context)
	// Report adds its figures to a run whose storage has been measured.
	Report(ctx context.Context, run *results.Run)
	// undo puts the server back as it was.
	undo(ctx context.Context) error
}

// NoIntrusion leaves the server alone.
type NoIntrusion struct{}

// Step does nothing.
func (NoIntrusion) Step(context.Context) {}

// Report adds nothing.
func (NoIntrusion) Report(context.Context, *results.Run) {}

func (NoIntrusion) undo(context.Context) error { return nil }

// LockSQL holds the phrases of the auto-increment experiment.
type LockSQL struct {
	AutoIncrement string // a column type
	Options       string // follows CREATE TABLE
	Pause         string // an expression that is 0 after a tenth of a second
}

// gap notes why figures are missing: the grant if one is lacking, or else what
// the server said.
func (s *Server) gap(e *results.Evidence, figures, grant string, err error) {
	if engine.Denied(err) {
		e.Note(fmt.Sprintf("No %s: this user needs %s.", figures, grant))
	} else {
		e.Note(fmt.Sprintf("No %s: %s.", figures, s.Source.Scrub(err.Error())))
	}
}

// deriveSplits counts one split for every leaf but the first. On PostgreSQL an empty index has no leaf.
func deriveSplits(run *results.Run) {
	for i, index := range run.Indexes {
		if index.LeafPages != nil {
			run.Indexes[i].LeafSplits = new(max(*index.LeafPages-1, 0))
			run.Sources["leaf_splits"] = "derived: leaf pages - 1 on an insert-only table"
		}
	}
}

// pairs runs a query whose rows are a name and a value.
func pairs[V string | int64](ctx context.Context, db engine.Querier, query string, args ...any) (map[string]V, error) {
	found := map[string]V{}
	err := engine.EachRow(ctx, db, query, args, func(rows *sql.Rows) error {
		var name string
		var value V
		err := rows.Scan(&name, &value)
		found[name] = value
		return err
	})
	return found, err
}
