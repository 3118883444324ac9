package lease

import (
	"context"
	"time"

	"github.com/keywright/keywright/keys"
)

// extend raises the mark of a node that still has the lease's token.
func (s step) extend(ctx context.Context, l keys.Lease, c keys.Claim) (keys.Lease, error) {
	for ctx.Err() == nil {
		change, err := s.lastChange(ctx, c)
		if err != nil {
			return keys.Lease{}, err
		}
		snapshot, err := s.store.Nodes(ctx, l.Node, l.Node)
		if err != nil {
			return keys.Lease{}, err
		}
		node := snapshot.node(l.Node)
		if !holds(l, node) || change.mayHaveTaken(l) {
			return keys.Lease{}, keys.ErrLeaseLost
		}
		skew, err := s.judgeHoldersClock(ctx, c, l.Token, snapshot)
		if err != nil {
			return keys.Lease{}, err
		}

		// The mark never falls here, because requests can arrive out of order.
		// The lease's own ceiling is higher if a failover lost a confirmed renewal.
		next := node
		next.Mark = later(later(node.Mark, l.Ceiling), RoundUp(c.Until))
		swapped, err := s.store.SwapNode(ctx, node, next, c.Window)
		if err != nil {
			return keys.Lease{}, err
		}
		if !swapped {
			continue
		}
		same, err := s.sameServer(ctx, change)
		if err != nil {
			return keys.Lease{}, err
		}
		if same {
			l.Ceiling, l.Skew, l.Expires = next.Mark, skew, snapshot.expiry(c.Window)
			return l, nil
		}
	}
	return keys.Lease{}, ctx.Err()
}

// release frees a node that still has the lease's token. The mark falls to the
// last tick used. It never falls below the floor, which earlier holders may have used.
func (s step) release(ctx context.Context, l keys.Lease, used time.Time) error {
	for ctx.Err() == nil {
		snapshot, err := s.store.Nodes(ctx, l.Node, l.Node)
		if err != nil {
			return err
		}
		node := snapshot.node(l.Node)
		if !holds(l, node) {
			return nil
		}
		next := node
		next.Token = ""
		next.Mark = RoundUp(later(l.Floor, used))
		if swapped, err := s.store.SwapNode(ctx, node, next, 0); err != nil || swapped {
			return err
		}
	}
	return ctx.Err()
}

// holds reports whether the node has the lease's token. An expired lease still
// holds its node until someone else takes it.
func holds(l keys.Lease, n Node) bool { return l.Token != "" && l.Token == n.Token }
