package sqlregistry

import (
	"context"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys/internal/failover"
	"github.com/keywright/keywright/keys/internal/lease"
)

// serverStore is the store of an engine that is a server, and so can fail over
// and has row locks. It is a lease.FailoverStore and a lease.LockingStore.
type serverStore struct{ *store }

// Header waits until a cluster's member has caught up, as [poolStore.Nodes] does. An acquisition
// and a change of layout write different rows, so only these reads keep one from missing the other.
func (s serverStore) Header(ctx context.Context) (h lease.Header, err error) {
	err = engine.ReadCurrent(ctx, s.engine, s.conn, func() (err error) {
		h, err = s.store.Header(ctx)
		return err
	})
	return h, err
}

func (s serverStore) Status(ctx context.Context) (failover.Status, error) {
	return failover.Read(ctx, s.engine, s.conn)
}

func (s serverStore) NoteChange(ctx context.Context, status failover.Status, lag time.Duration) error {
	return failover.Note(ctx, s.engine, s.conn, status, lag)
}

func (s serverStore) RaiseReach(ctx context.Context, least time.Duration) (time.Duration, error) {
	e, wanted := s.engine, least.Microseconds()
	for {
		var stored int64 // -1 without a row
		err := engine.Retry(ctx, func() error {
			const query = "SELECT COALESCE(MAX(reach_us), -1) FROM keywright_reaches WHERE namespace = ?"
			return s.conn.QueryRowContext(ctx, e.Bind(query), s.namespace).Scan(&stored)
		})
		switch {
		case err != nil:
		case stored >= wanted:
			return time.Duration(stored) * time.Microsecond, nil
		case stored < 0:
			_, err = e.Exec(ctx, s.conn, e.InsertIfNew("keywright_reaches (reach_us, namespace) VALUES (?, ?)", "namespace"), wanted, s.namespace)
		default:
			_, err = e.Exec(ctx, s.conn, "UPDATE keywright_reaches SET reach_us = ? WHERE namespace = ? AND reach_us < ?", wanted, s.namespace, wanted)
		}
		if err != nil {
			return 0, failover.TableError("keywright_reaches", err)
		}
	}
}

// TrySwapNode sees a row that an open transaction has inserted, too. InnoDB
// shows that to a locking read. PostgreSQL does not, so there the write itself
// gets a time limit, which ends with the statement.
func (s serverStore) TrySwapNode(ctx context.Context, old, next lease.Node, life time.Duration) (swapped bool, err error) {
	if s.engine == engine.Postgres {
		now := "CASE WHEN set_config('lock_timeout', '100ms', true) <> '' THEN " + s.engine.NowMicros + " END"
		swapped, err = s.swapNode(ctx, old, next, now, life)
	} else {
		const probe = "SELECT node FROM keywright_nodes WHERE namespace = ? AND node = ? FOR UPDATE NOWAIT"
		if _, err = s.engine.Exec(ctx, s.conn, probe, s.namespace, next.Number); err == nil {
			return s.SwapNode(ctx, old, next, life)
		}
	}
	const lockedOnMySQL = "3572"
	if (engine.TimedOut(err) || engine.Code(err) == lockedOnMySQL) && ctx.Err() == nil {
		return false, nil
	}
	return swapped, err
}
