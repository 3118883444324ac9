package lease

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/keywright/keywright/keys"
)

// After each lost race a caller picks among more of the free nodes. So one that
// is alone gets the first, and a crowd spreads out within a few rounds.
const (
	spreadGrowth = 16
	widestSpread = 4096
)

// acquire takes a free node.
func (s step) acquire(ctx context.Context, c keys.Claim) (keys.Lease, error) {
	nodes, err := s.nodeRange(c.Layout)
	if err != nil {
		return keys.Lease{}, err
	}
	avoid := map[int]bool{} // the neighbours' nodes, and those that were locked or contested
	for spread := 1; ctx.Err() == nil; spread = min(spread*spreadGrowth, widestSpread) {
		v, err := s.look(ctx, c)
		if err != nil {
			return keys.Lease{}, err
		}
		maps.Copy(avoid, v.neighbours)
		search := newSearch(c, v, nodes, s.config)
		offers, err := search.offers(spread, avoid)
		if err != nil {
			return keys.Lease{}, err
		}
		chosen := offers[s.config.Pick(len(offers))]
		swap := s.store.SwapNode
		if store, ok := s.store.(LockingStore); ok && !avoid[chosen.node.Number] {
			swap = store.TrySwapNode // a lock is worth waiting for only when there is no other node
		}
		avoid[chosen.node.Number] = true
		l, taken, err := s.take(ctx, search, chosen, swap)
		if err != nil {
			return keys.Lease{}, err
		}
		if taken {
			return l, nil
		}
	}
	return keys.Lease{}, ctx.Err()
}

// nodeRange returns the configured range, with its Count filled in.
func (s step) nodeRange(layout keys.Layout) (keys.NodeRange, error) {
	if err := layout.Validate(); err != nil {
		return keys.NodeRange{}, err
	}
	nodes := s.config.Nodes
	if nodes.Count == 0 {
		nodes.Count = max(layout.Nodes()-nodes.First, 1)
	}
	if last := nodes.First + nodes.Count - 1; last >= layout.Nodes() {
		return nodes, fmt.Errorf("node %d does not fit the layout, which has nodes 0 to %d", last, layout.Nodes()-1)
	}
	return nodes, nil
}

// A view is all that an acquisition decides by.
type view struct {
	bounds     bounds
	fence      keys.Fence
	snapshot   Snapshot
	header     Header
	skew       time.Duration
	neighbours map[int]bool // the nodes that other registries have in use
}

func (s step) look(ctx context.Context, c keys.Claim) (v view, err error) {
	if v.bounds, err = s.readBounds(ctx, c); err != nil {
		return v, err
	}
	if v.snapshot, err = s.store.Nodes(ctx, 0, AnyNode); err != nil {
		return v, err
	}
	if v.skew, err = s.judgeClock(c, "", v.snapshot); err != nil {
		return v, err
	}
	v.fence = v.bounds.fence(c, v.skew)
	if v.neighbours, err = s.neighboursNodes(ctx); err != nil {
		return v, err
	}
	v.header, err = s.join(ctx, c.Layout)
	return v, err
}

// join returns the namespace's header, which the first caller writes.
func (s step) join(ctx context.Context, layout keys.Layout) (Header, error) {
	h, err := s.store.Header(ctx)
	// This loops because a member of a cluster may show another's write late.
	for err == nil && h.Revision == 0 {
		if _, err = s.store.SwapHeader(ctx, h, Header{Layout: layout.String()}); err == nil {
			h, err = s.store.Header(ctx)
		}
	}
	switch {
	case err != nil:
		return h, err
	case h.Frozen:
		return h, fmt.Errorf("%w: %w", keys.ErrLayoutMismatch, errFrozen)
	case h.Layout != layout.String():
		return h, fmt.Errorf("%w: it has %s and this process %v; use the same layout or another namespace, or change it with 'keywright nodes layout'",
			keys.ErrLayoutMismatch, h.Layout, layout)
	}
	return h, nil
}

type swapFunc func(ctx context.Context, old, next Node, life time.Duration) (bool, error)

// take tries to become a node's holder. The swap succeeds only if the record is
// still as it was read, so the floor is at or above the node's latest mark.
func (s step) take(ctx context.Context, search search, o offer, swap swapFunc) (l keys.Lease, taken bool, err error) {
	c, v, life := search.claim, search.view, search.life()
	ceiling, err := v.bounds.ceiling(c, v.fence, life)
	if err != nil {
		return l, false, err
	}
	l = keys.Lease{
		Node:    o.node.Number,
		Token:   newToken(),
		Floor:   o.floor,
		Ceiling: later(o.floor, ceiling),
		Skew:    v.skew,
		Fence:   v.fence,
		Reach:   v.bounds.reach,
	}
	if life < c.Window {
		l.Life = life
	}
	next := Node{Number: l.Node, Token: l.Token, Holder: s.holder, Mark: l.Ceiling}
	if swapped, err := swap(ctx, o.node, next, life); err != nil || !swapped {
		return l, false, err
	}
	if took, err := s.neighbourTook(ctx, v, l.Node); err != nil || took {
		return l, false, errors.Join(err, s.release(ctx, l, time.Time{}))
	}
	if current, err := s.stillCurrent(ctx, v); err != nil || !current {
		return l, false, errors.Join(err, s.release(ctx, l, time.Time{}))
	}
	return l, true, nil
}

// stillCurrent reports whether the header and the server are those of the view.
//
// An acquisition writes its node and then reads the header. A change of layout
// writes the header and then reads the nodes. So at least one sees the other.
func (s step) stillCurrent(ctx context.Context, v view) (bool, error) {
	header, err := s.store.Header(ctx)
	if err != nil || header.Revision != v.header.Revision {
		return false, err
	}
	return s.stillHold(ctx, v.bounds)
}

// newToken is called for each attempt, so that a request that is delivered twice
// cannot give a node a token that it has had before.
func newToken() string {
	var token [16]byte
	_, _ = rand.Read(token[:]) // never fails
	return hex.EncodeToString(token[:])
}
