package workload

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/keywright/keywright/internal/tools/dsn"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

// Leases hands out nodes from a real registry in a database of the benchmark's
// own. The measured server's registry, if it has one, is never touched, and its
// counters see no lease traffic.
type Leases struct{ db *sql.DB }

// OpenLeases creates the registry in a scratch database.
func OpenLeases(ctx context.Context, scratch dsn.Source) (*Leases, error) {
	db, err := scratch.Open(ctx)
	if err != nil {
		return nil, err
	}
	if err := migrations.Up(ctx, db); err != nil {
		return nil, errors.Join(fmt.Errorf("create a registry for the writers: %w", err), db.Close())
	}
	return &Leases{db}, nil
}

// Snowflake leases a node. The caller closes the generator.
func (l *Leases) Snowflake(ctx context.Context, layout keys.Layout) (*keys.Snowflake, error) {
	registry, err := sqlregistry.New(ctx, l.db, sqlregistry.Config{Namespace: layout.String()})
	if err != nil {
		return nil, err
	}
	return keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry, Layout: layout})
}

// Close closes the registry's database.
func (l *Leases) Close() error { return l.db.Close() }
