package lease

import (
	"cmp"
	"context"
	"time"

	"github.com/keywright/keywright/keys"
)

// extend raises the mark of a node that still has the lease's token.
func (s step) extend(ctx context.Context, l keys.Lease, c keys.Claim) (keys.Lease, error) {
	for ctx.Err() == nil {
		bounds, err := s.readBounds(ctx, c)
		if err != nil {
			return keys.Lease{}, err
		}
		snapshot, err := s.store.Nodes(ctx, l.Node, l.Node)
		if err != nil {
			return keys.Lease{}, err
		}
		node := snapshot.node(l.Node)
		if !holds(l, node) {
			return keys.Lease{}, keys.ErrLeaseLost
		}
		skew, err := s.judgeHoldersClock(ctx, c, l.Token, snapshot)
		if err != nil {
			return keys.Lease{}, err
		}
		renewed, err := renew(l, c, bounds, skew)
		if err != nil {
			return keys.Lease{}, err
		}

		// The mark never falls here, because requests can arrive out of order.
		// It may be an earlier fence and beyond the horizon, so it is no ceiling.
		next := node
		next.Mark = later(node.Mark, renewed.Ceiling)
		swapped, err := s.store.SwapNode(ctx, node, next, cmp.Or(renewed.Life, c.Window))
		if err != nil {
			return keys.Lease{}, err
		}
		if !swapped {
			continue
		}
		same, err := s.stillHold(ctx, bounds)
		if err != nil {
			return keys.Lease{}, err
		}
		if same {
			return renewed, nil
		}
	}
	return keys.Lease{}, ctx.Err()
}

// renew returns the lease as it is to be after a renewal.
func renew(l keys.Lease, c keys.Claim, b bounds, skew time.Duration) (keys.Lease, error) {
	l.Skew, l.Reach = skew, b.reach
	if l.Life *= lifeGrowth; l.Life >= c.Window {
		l.Life = 0
	}
	// A holder keeps a fence as it first got it, or its keys would move with each estimate of the skew.
	if fence := b.fence(c, skew); !fence.At.Equal(l.Fence.At) {
		l.Fence = fence
	}
	if l.Fence.At.After(l.Ceiling) {
		l.Floor, l.Ceiling = l.Fence.At, l.Fence.At // a lost lease may have the ticks in between
	}
	ceiling, err := b.ceiling(c, l.Fence, cmp.Or(l.Life, c.Window))
	l.Ceiling = later(l.Ceiling, ceiling)
	return l, err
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
