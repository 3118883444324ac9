package sqlregistry

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys/internal/failover"
	"github.com/keywright/keywright/keys/internal/lease"
)

// store is a lease.Store on one connection.
type store struct {
	conn      *sql.Conn
	engine    *engine.Engine
	namespace string
}

func (s *store) Header(ctx context.Context) (lease.Header, error) {
	var h lease.Header
	var floor, frozen int64
	query := s.engine.Bind("SELECT layout, floor_us, frozen, revision FROM keywright_namespaces WHERE namespace = ?")
	err := engine.Retry(ctx, func() error {
		return s.conn.QueryRowContext(ctx, query, s.namespace).Scan(&h.Layout, &floor, &frozen, &h.Revision)
	})
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return h, fmt.Errorf("read keywright_namespaces: %w", err)
	}
	h.Floor, h.Frozen = lease.FromMicros(floor), frozen != 0
	return h, nil
}

func (s *store) SwapHeader(ctx context.Context, old, next lease.Header) (bool, error) {
	frozen := 0
	if next.Frozen {
		frozen = 1
	}
	return s.swap(ctx, old.Revision, "namespace",
		"keywright_namespaces (layout, floor_us, frozen, revision, namespace) VALUES (?, ?, ?, ?, ?)",
		"keywright_namespaces SET layout = ?, floor_us = ?, frozen = ?, revision = ? WHERE namespace = ?",
		next.Layout, lease.Micros(next.Floor), frozen, failover.NewRevision(), s.namespace)
}

func (s *store) Nodes(ctx context.Context, first, last int) (lease.Snapshot, error) {
	var snapshot lease.Snapshot
	err := engine.Retry(ctx, func() (err error) {
		snapshot, err = s.readNodes(ctx, first, last)
		return err
	})
	if err != nil {
		return snapshot, fmt.Errorf("read keywright_nodes: %w", err)
	}
	return snapshot, nil
}

func (s *store) readNodes(ctx context.Context, first, last int) (lease.Snapshot, error) {
	var snapshot lease.Snapshot
	// The row of node -1 brings the clock even when there is no other.
	query := s.engine.Bind(`
		SELECT node, token, holder, mark_us, expires_us, revision, ` + s.engine.NowMicros + `
		FROM keywright_nodes WHERE namespace = ? AND node BETWEEN ? AND ?
		UNION ALL SELECT -1, '', '', 0, 0, 0, ` + s.engine.NowMicros)
	err := engine.EachRow(ctx, s.conn, query, []any{s.namespace, first, last}, func(rows *sql.Rows) error {
		var n lease.Node
		var mark, expires, now int64
		if err := rows.Scan(&n.Number, &n.Token, &n.Holder, &mark, &expires, &n.Revision, &now); err != nil {
			return err
		}
		snapshot.Now = lease.FromMicros(now)
		if n.Number >= 0 {
			n.Mark, n.Held = lease.FromMicros(mark), n.Token != "" && expires > now
			snapshot.Nodes = append(snapshot.Nodes, n)
		}
		return nil
	})
	return snapshot, err
}

func (s *store) SwapNode(ctx context.Context, old, next lease.Node, life time.Duration) (bool, error) {
	return s.swapNode(ctx, old, next, s.engine.NowMicros, life)
}

// swapNode takes an expression for the server's clock.
func (s *store) swapNode(ctx context.Context, old, next lease.Node, now string, life time.Duration) (bool, error) {
	expires := now + " + ?"
	return s.swap(ctx, old.Revision, "namespace, node",
		"keywright_nodes (token, holder, mark_us, expires_us, revision, namespace, node) VALUES (?, ?, ?, "+expires+", ?, ?, ?)",
		"keywright_nodes SET token = ?, holder = ?, mark_us = ?, expires_us = "+expires+", revision = ? WHERE namespace = ? AND node = ?",
		next.Token, next.Holder, lease.Micros(next.Mark), life.Microseconds(), failover.NewRevision(), s.namespace, next.Number)
}

// swap inserts a row that was absent, or updates one that still has its
// revision. The new revision always changes the row, so MySQL counts it with
// or without clientFoundRows.
func (s *store) swap(ctx context.Context, revision int64, key, insert, update string, args ...any) (bool, error) {
	statement := s.engine.InsertIfNew(insert, key)
	if revision != 0 {
		statement, args = "UPDATE "+update+" AND revision = ?", append(args, revision)
	}
	affected, err := s.engine.Exec(ctx, s.conn, statement, args...)
	if err != nil {
		return false, fmt.Errorf("write to the registry: %w", err)
	}
	return affected == 1, nil
}
