package lease

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/keywright/keywright/keys"
)

// After each lost race a caller picks among more of the free nodes. So one that
// is alone gets the lowest, and a crowd spreads out within a few rounds.
const (
	spreadGrowth = 16
	widestSpread = 4096
)

// Acquire implements [keys.Registry].
func (r *Registry) Acquire(ctx context.Context, c keys.Claim) (keys.Lease, error) {
	asked := time.Now()
	first, last, err := r.bounds(c.Layout)
	if err != nil {
		return keys.Lease{}, err
	}
	for spread := 1; ctx.Err() == nil; spread = min(spread*spreadGrowth, widestSpread) {
		snapshot, err := r.store.Nodes(ctx, 0, anyNode)
		if err != nil {
			return keys.Lease{}, err
		}
		skew, err := r.judgeClock(c, "", snapshot, asked)
		if err != nil {
			return keys.Lease{}, err
		}
		header, err := r.join(ctx, c.Layout)
		if err != nil {
			return keys.Lease{}, err
		}
		free, err := r.freeNodes(c, header, snapshot, first, last, spread)
		if err != nil {
			return keys.Lease{}, err
		}
		l, taken, err := r.take(ctx, c, header, free[r.config.Pick(len(free))])
		if err != nil {
			return keys.Lease{}, err
		}
		if taken {
			l.Skew = skew
			return l, nil
		}
	}
	return keys.Lease{}, ctx.Err()
}

func (r *Registry) bounds(layout keys.Layout) (first, last int, err error) {
	if err := layout.Validate(); err != nil {
		return 0, 0, err
	}
	nodes := r.config.Nodes
	first, last = nodes.First, max(layout.Nodes()-1, nodes.First)
	if nodes.Count > 0 {
		last = first + nodes.Count - 1
	}
	if last >= layout.Nodes() {
		return 0, 0, fmt.Errorf("node %d does not fit the layout, which has nodes 0 to %d", last, layout.Nodes()-1)
	}
	return first, last, nil
}

// join returns the namespace's header, which the first caller writes.
func (r *Registry) join(ctx context.Context, layout keys.Layout) (Header, error) {
	h, err := r.store.Header(ctx)
	if err == nil && h.Revision == 0 {
		if _, err = r.store.SwapHeader(ctx, h, Header{Layout: layout.String()}); err == nil {
			h, err = r.store.Header(ctx)
		}
	}
	switch {
	case err != nil:
		return h, err
	case h.Frozen:
		return h, fmt.Errorf("%w: %w", keys.ErrLayoutMismatch, errFrozen)
	case h.Layout != layout.String():
		return h, fmt.Errorf("%w: it has %s and this process %v; use the same, or change it with 'keywright nodes layout'",
			keys.ErrLayoutMismatch, h.Layout, layout)
	}
	return h, nil
}

// freeNodes returns up to limit of the lowest nodes that the caller may take. It
// prefers those whose mark the clock has passed, which leave the whole lead for bursts.
func (r *Registry) freeNodes(c keys.Claim, h Header, s Snapshot, first, last, limit int) ([]Node, error) {
	reach := c.Now.Add(c.MaxLead)
	if r.config.WaitOut {
		reach = reach.Add(c.Window + time.Microsecond)
	}
	known := make(map[int]Node, len(s.Nodes))
	for _, n := range s.Nodes {
		known[n.Number] = n
	}
	var passed, near []Node
	var soonest time.Time
	for number := first; number <= last && len(passed) < limit; number++ {
		n := known[number]
		n.Number = number
		switch floor := later(n.Mark, h.Floor); {
		case n.Held:
		case !floor.After(c.Now):
			passed = append(passed, n)
		case !floor.After(reach):
			near = append(near, n)
		case soonest.IsZero() || floor.Before(soonest):
			soonest = floor
		}
		if h.Floor.After(c.Now) && (len(near) >= limit || n.Revision == 0 && len(near) == 0) {
			break // the shared floor is the obstacle, so no further node can do better
		}
	}
	switch {
	case len(passed) > 0:
		return passed, nil
	case len(near) > 0:
		return near[:min(len(near), limit)], nil
	case !soonest.IsZero():
		return nil, fmt.Errorf("%w: the nearest is %v ahead of the clock; check the clock, and then wait or run 'keywright nodes repair'",
			keys.ErrMarksAhead, soonest.Sub(c.Now).Round(time.Millisecond))
	case first == last:
		return nil, fmt.Errorf("%w: node %d is held by %s; if that has crashed, the node is free after its window",
			keys.ErrNodesHeld, first, cmp.Or(known[first].Holder, "another process"))
	}
	return nil, fmt.Errorf("%w: nodes %d to %d have live holders; stop one, or use more nodes ('keywright nodes' lists them)",
		keys.ErrNodesHeld, first, last)
}

// take tries to become a node's holder.
func (r *Registry) take(ctx context.Context, c keys.Claim, h Header, n Node) (keys.Lease, bool, error) {
	l := keys.Lease{Node: n.Number, Token: newToken(), Floor: later(n.Mark, h.Floor)}
	l.Ceiling = later(l.Floor, roundUp(c.Until))
	next := Node{Number: n.Number, Token: l.Token, Holder: r.holder, Mark: l.Ceiling}
	if swapped, err := r.store.SwapNode(ctx, n, next, c.Window); err != nil || !swapped {
		return l, false, err
	}
	// We write our node and then read the header. A change of layout writes the
	// header and then reads the nodes. So at least one side sees the other.
	now, err := r.store.Header(ctx)
	if err != nil || now.Revision != h.Revision {
		return l, false, errors.Join(err, r.Release(ctx, l, time.Time{}))
	}
	return l, true, nil
}

// newToken is called for each write, so that a request that is delivered twice
// cannot give a node a token that it has had before.
func newToken() string {
	var token [16]byte
	_, _ = rand.Read(token[:]) // never fails
	return hex.EncodeToString(token[:])
}
