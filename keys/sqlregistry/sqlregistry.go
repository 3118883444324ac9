// Package sqlregistry leases Snowflake nodes from MySQL, MariaDB, PostgreSQL or
// SQLite, in the tables that package migrations creates.
//
// Each statement commits by itself and nothing depends on the session,
// so it works through PgBouncer and on a pool of one connection.
// The pool must reach the primary, and no lagging replica. When the pool is
// full, a renewal goes ahead of the application's own callers.
//
//	err := migrations.Up(ctx, db)
//	registry, err := sqlregistry.New(ctx, db, sqlregistry.Config{})
//	gen, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry})
//
// Leases expire by the server's clock. A process whose own clock is more than a
// minute off from it is refused with [keys.ErrClockSkew].
//
// A failover or a restore can lose leases that are still in use. So for about two
// minutes after a generator first notices that the server changed or restarted,
// nodes come from the upper half of the range. A range with none to spare makes
// callers wait up to one window.
package sqlregistry

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
)

// Config configures [New].
type Config struct {
	// Namespace names one key space with one layout. Keys of different namespaces
	// can be equal. It is compared byte for byte, and has at most 255 bytes.
	// Default "default".
	Namespace string
	// Nodes are the nodes to offer. Default all.
	Nodes keys.NodeRange
}

// Registry is a [keys.Registry]. One serves any number of generators.
type Registry struct{ *protocol }

type protocol = lease.Registry

// New borrows db, and never closes it. It returns [keys.ErrNotMigrated] if the
// tables are missing.
func New(ctx context.Context, db *sql.DB, config Config) (*Registry, error) {
	r, err := open(ctx, db, config)
	if err != nil {
		return nil, fmt.Errorf("sqlregistry: %w", err)
	}
	return &Registry{r}, nil
}

func open(ctx context.Context, db *sql.DB, config Config) (*protocol, error) {
	namespace, err := lease.Namespace(config.Namespace)
	if err != nil {
		return nil, err
	}
	e, err := engine.Detect(ctx, db)
	if err != nil {
		return nil, err
	}
	s := &poolStore{db: db, engine: e, namespace: namespace}
	if _, err := s.Header(ctx); engine.MissingTable(err) {
		return nil, fmt.Errorf("%w: %w", keys.ErrNotMigrated, err)
	} else if err != nil {
		return nil, err
	}
	return lease.New(s, lease.Config{Nodes: config.Nodes})
}
