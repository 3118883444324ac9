// Package leasing is the registry from which the GORM plugin leases its node. It is
// the SQL registry of one database, and adds what an application with several needs:
//
//   - It creates its tables when it first reaches the database, which may be after the start.
//   - It keeps off the nodes that other plugins of this process hold in other databases.
//   - It finds rivals: processes that hold the same node in a database that rows go to.
package leasing

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keywright/keywright/gormplugin/internal/check"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/migrations"
)

// A Registry is a [keys.Registry] for one generator, which makes one call at a time.
type Registry struct {
	pool   *sql.DB
	config sqlregistry.Config
	inner  keys.Registry // nil until the database was reached
	space  keySpace      // of the generator's claims

	holding atomic.Pointer[holding] // the latest lease; nil before the first
	answers sync.Map                // from place to *answer
}

// New does not talk to the database.
func New(pool *sql.DB, config sqlregistry.Config) *Registry {
	config.Namespace = cmp.Or(config.Namespace, "default")
	return &Registry{pool: pool, config: config}
}

// open creates Keywright's tables if need be. It first checks the range of nodes,
// so that an outage does not hide a mistake in it.
func (r *Registry) open(ctx context.Context, layout keys.Layout) error {
	if nodes := r.config.Nodes; nodes.First < 0 || nodes.Count < 0 || max(nodes.Count, 1) > layout.Nodes()-nodes.First {
		return fmt.Errorf("the range of %d nodes from %d does not fit the layout, which has nodes 0 to %d", nodes.Count, nodes.First, layout.Nodes()-1)
	}
	if err := migrations.Up(ctx, r.pool); err != nil {
		return err
	}
	inner, err := sqlregistry.New(ctx, r.pool, r.config)
	if err != nil {
		return err
	}
	r.inner, r.space = inner, keySpace{r.config.Namespace, layout.String(), layout.Tick}
	return nil
}

// Acquire leases a node that no other plugin of this process uses. It holds on to
// the others meanwhile, or the registry would offer them again.
func (r *Registry) Acquire(ctx context.Context, c keys.Claim) (keys.Lease, error) {
	began := time.Now()
	if r.inner == nil {
		if err := r.open(ctx, c.Layout); err != nil {
			return keys.Lease{}, err
		}
	}
	for passed := 0; ; passed++ {
		l, err := r.inner.Acquire(ctx, delayed(c, time.Since(began)))
		switch {
		case err != nil && passed > 0:
			return l, fmt.Errorf("other plugins of this process lease from other databases, and use all %d nodes that this one offered, so their keys would be equal; "+
				"register one plugin with every database, close those that are done, or give each a Namespace if equal keys do no harm: %w", passed, err)
		case err != nil:
			return l, err
		case process.take(r.space, l, c.Now):
			held := check.Lease{Lease: l, Namespace: r.config.Namespace, Nodes: r.config.Nodes, Began: c.Now}
			r.holding.Store(&holding{held, r.space.layout})
			return l, nil
		}
		defer r.inner.Release(ctx, l, time.Time{}) //nolint:errcheck // it expires anyway
	}
}

// delayed returns a claim as it would be made later. The registry would take
// an old reading of the clock for a clock that is behind.
func delayed(c keys.Claim, by time.Duration) keys.Claim {
	c.Now, c.Until = c.Now.Add(by), c.Until.Add(by)
	return c
}

// Lease returns the lease that was last acquired. It is empty before the first.
func (r *Registry) Lease() *check.Lease { return &cmp.Or(r.holding.Load(), new(holding)).Lease }

// Extend gives the lease up if it ran out, and another plugin of this process took its node.
func (r *Registry) Extend(ctx context.Context, l keys.Lease, c keys.Claim) (keys.Lease, error) {
	l, err := r.inner.Extend(ctx, l, c)
	if err == nil && !process.take(r.space, l, c.Now) {
		return keys.Lease{}, keys.ErrLeaseLost
	}
	return l, err
}

// Release frees the node in this process too.
func (r *Registry) Release(ctx context.Context, l keys.Lease, used time.Time) error {
	process.free(r.space, l, used)
	return r.inner.Release(ctx, l, used)
}
