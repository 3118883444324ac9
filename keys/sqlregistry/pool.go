package sqlregistry

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/pool"
)

// poolStore is a lease.PooledStore. The protocol's steps use OnOneConnection.
// The other methods serve the operator's steps, and borrow a connection each.
type poolStore struct {
	db        *sql.DB
	engine    *engine.Engine
	namespace string
}

var errWriteLock = errors.New("SQLite has one write lock, and a long transaction that holds it blocks the lease's renewal; " +
	"commit sooner, set a Window half again as long as the transaction, or keep the registry in a database file of its own")

func (p *poolStore) OnOneConnection(ctx context.Context, f func(lease.Store) error) error {
	return p.onConnection(ctx, func(s *store) error {
		if p.engine.HasIncarnations() {
			return f(serverStore{s})
		}
		return f(s)
	})
}

func (p *poolStore) onConnection(ctx context.Context, f func(*store) error) error {
	err := pool.Borrow(ctx, p.engine, p.db, func(conn *sql.Conn) error {
		return f(&store{conn: conn, engine: p.engine, namespace: p.namespace})
	})
	timedOut := err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded)
	if timedOut && p.engine == engine.SQLite && !errors.Is(err, pool.ErrFull) {
		return fmt.Errorf("%w; %w", err, errWriteLock)
	}
	return err
}

func (p *poolStore) Header(ctx context.Context) (lease.Header, error) {
	return borrowFor(ctx, p, func(s lease.Store) (lease.Header, error) { return s.Header(ctx) })
}

func (p *poolStore) SwapHeader(ctx context.Context, old, next lease.Header) (bool, error) {
	return borrowFor(ctx, p, func(s lease.Store) (bool, error) { return s.SwapHeader(ctx, old, next) })
}

// Nodes sees what any member of a cluster has committed.
func (p *poolStore) Nodes(ctx context.Context, first, last int) (snapshot lease.Snapshot, err error) {
	err = p.onConnection(ctx, func(s *store) error {
		return engine.ReadCurrent(ctx, p.engine, s.conn, func() (err error) {
			snapshot, err = s.Nodes(ctx, first, last)
			return err
		})
	})
	return snapshot, err
}

func (p *poolStore) SwapNode(ctx context.Context, old, next lease.Node, life time.Duration) (bool, error) {
	return borrowFor(ctx, p, func(s lease.Store) (bool, error) { return s.SwapNode(ctx, old, next, life) })
}

func borrowFor[T any](ctx context.Context, p *poolStore, f func(lease.Store) (T, error)) (result T, err error) {
	err = p.OnOneConnection(ctx, func(s lease.Store) (err error) {
		result, err = f(s)
		return err
	})
	return result, err
}
