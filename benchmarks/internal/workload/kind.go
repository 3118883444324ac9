// Package workload writes and reads the benchmark's rows as an application
// would: through GORM and the plugin, with a connection for each writer. A copy
// of a user's table has no model, and is written in plain SQL.
package workload

import (
	"context"
	"database/sql"
	"math"
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/probe"
	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// A Kind is one way of making a primary key, and of storing it.
type Kind struct {
	Name   string
	Type   probe.KeyType
	Layout keys.Layout // of a Snowflake
	random bool
}

// Kinds returns every kind. LaneBits sets the period of lanes; 0 keeps the preset's.
func Kinds(laneBits int) ([]Kind, error) {
	lanes := keys.LayoutLanes
	if laneBits != 0 {
		lanes.LaneBits = laneBits
	}
	return []Kind{
		{Name: "autoinc", Type: probe.AutoIncrement},
		{Name: "snowflake", Type: probe.BigInt},
		{Name: "snowflake-lanes", Type: probe.BigInt, Layout: lanes},
		{Name: "uuidv7", Type: probe.Binary},
		{Name: "uuidv4", Type: probe.Binary, random: true},
		{Name: "uuidv7-text", Type: probe.Text},
		{Name: "uuidv4-text", Type: probe.Text, random: true},
	}, lanes.Validate()
}

// Identifier returns the name in a form that fits into a table's.
func (k Kind) Identifier() string { return strings.ReplaceAll(k.Name, "-", "_") }

// InsertionPoints returns the number of places in an index at which that many
// writers put their keys, or +Inf for random keys.
func (k Kind) InsertionPoints(writers int) float64 {
	switch {
	case k.random:
		return math.Inf(1)
	case k.Layout.LaneBits > 0:
		return float64(writers)
	}
	return 1
}

// SortsByTime reports whether the keys of all writers sort by their clocks.
func (k Kind) SortsByTime() bool {
	return k.Type != probe.AutoIncrement && !k.random && k.Layout.LaneBits == 0
}

// newest returns the column that puts the newest rows first.
func (k Kind) newest() string {
	if k.random || k.Layout.LaneBits > 0 {
		return "created_at"
	}
	return "id"
}

// A Plan says how one table is to be filled.
type Plan struct {
	Kind    Kind
	Batch   int
	Writers int
	Replay  *results.Replay // nil for real writers
	Seed    uint64
	Leases  *Leases
	// Inserted is told of each batch, from any goroutine.
	Inserted func(rows int)
}

// A Load is a set of writers on one table.
type Load interface {
	// Insert adds n rows, and returns when every writer is idle.
	Insert(ctx context.Context, n int) (Timing, error)
	// Read times each kind of query, and adds a sample of each to reads.
	Read(ctx context.Context, reads *results.Reads, e *results.Evidence) error
	// Scan reads every row, and returns how many milliseconds that took.
	Scan(ctx context.Context) (float64, error)
	// Delete removes the rows of every fifth account, another fifth each round.
	Delete(ctx context.Context, round int) (int, error)
	// Pools returns each writer's pool of one connection.
	Pools() []*sql.DB
	// Close disconnects, and gives back the leased nodes.
	Close() error
}

// Open connects the plan's writers.
func Open(ctx context.Context, server *probe.Server, t probe.Table, p Plan) (Load, error) {
	switch {
	case t.Shape.Copied:
		return openCopy(ctx, server, t, p)
	case t.Key == probe.AutoIncrement:
		return asLoad(open[int64](ctx, server, t, p, nil))
	case t.Key == probe.BigInt:
		return asLoad(open(ctx, server, t, p, (*fleet).snowflake))
	case t.Key == probe.Binary:
		return asLoad(open(ctx, server, t, p, uuidv7[sqltypes.UUID]))
	}
	return asLoad(open(ctx, server, t, p, uuidv7[sqltypes.UUIDText]))
}

func asLoad[K comparable](l *load[K], err error) (Load, error) {
	if err != nil {
		return nil, err
	}
	return l, nil
}
