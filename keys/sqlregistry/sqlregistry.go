// Package sqlregistry leases Snowflake nodes from MySQL, MariaDB, PostgreSQL or SQLite, in
// the tables that package migrations creates.
//
//	err := migrations.Up(ctx, db)
//	registry, err := sqlregistry.New(ctx, db, sqlregistry.Config{})
//	gen, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry})
//
// Each statement commits by itself and nothing depends on the session, so it works through
// PgBouncer and on a pool of one connection. The pool must reach the primary, and no
// lagging replica. When the pool is full, a renewal goes ahead of the application's own
// callers. If it has waited 250 ms and the reserved time is used up, they fail at once,
// since they may hold the connection that it needs.
//
// Leases expire by the server's clock. A process whose own clock is more than a
// minute off from it is refused with [keys.ErrClockSkew].
//
// A failover or a restore can lose leases that are still in use. So after the
// server has changed or restarted, keys are dated above all that it may have
// lost: up to a minute ahead, for two minutes. See [keys.Fence].
package sqlregistry

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/failover"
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
// tables are missing, or lack a migration.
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
	err = s.onConnection(ctx, func(s *store) error {
		_, err := s.Header(ctx) // any row will do, however old
		return err
	})
	if engine.MissingTable(err) {
		return nil, fmt.Errorf("%w: %w", keys.ErrNotMigrated, err)
	} else if err != nil {
		return nil, err
	}
	if e.HasIncarnations() {
		// Any other error is left to the first lease, since an operator's listing needs no right to this table.
		if _, err := db.ExecContext(ctx, "SELECT id FROM keywright_server WHERE 1 = 0"); engine.MissingTable(err) {
			return nil, failover.TableError("keywright_server", err)
		}
	}
	return lease.New(s, lease.Config{Nodes: config.Nodes})
}
