package lease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keywright/keywright/keys"
)

// Admin carries out an operator's steps on one namespace.
type Admin struct{ store Store }

// Administered is met by every registry that embeds a *Registry.
type Administered interface {
	keys.Registry
	admin() Admin
}

func (r *Registry) admin() Admin { return Admin{r.store} }

// AdminOf returns the operator's view of a registry.
func AdminOf(r Administered) Admin { return r.admin() }

var errRaced = errors.New("the registry changed meanwhile; look again, and retry")

// List returns the header, and every node that was ever held, by number.
func (a Admin) List(ctx context.Context) (Header, Snapshot, error) {
	h, err := a.store.Header(ctx)
	if err != nil {
		return Header{}, Snapshot{}, err
	}
	s, err := a.store.Nodes(ctx, 0, anyNode)
	slices.SortFunc(s.Nodes, func(a, b Node) int { return cmp.Compare(a.Number, b.Number) })
	return h, s, err
}

// Repair sets the mark of a node that has no live holder, provided that its record
// is still n, as List returned it. To lower a mark is to vouch that the last holder
// has ended, and that no key of that node with a later time is kept anywhere.
func (a Admin) Repair(ctx context.Context, n Node, mark time.Time) error {
	if n.Held {
		return heldError(n)
	}
	return a.fence(ctx, n, roundUp(mark))
}

// fence takes a node's token away, so that a holder that wakes cannot extend.
func (a Admin) fence(ctx context.Context, n Node, mark time.Time) error {
	next := n
	next.Token, next.Mark = "", mark
	return mustSwap(a.store.SwapNode(ctx, n, next, 0))
}

// ChangeLayout gives the namespace another layout. It refuses while a node is
// held, and unless every key made from now on is above all that were possible before.
func (a Admin) ChangeLayout(ctx context.Context, layout keys.Layout, now time.Time) error {
	if err := layout.Validate(); err != nil {
		return err
	}
	h, s, err := a.List(ctx)
	if err != nil {
		return err
	}
	if h.Revision == 0 || h.Layout == layout.String() {
		return mustSwap(a.store.SwapHeader(ctx, h, Header{Layout: layout.String(), Floor: h.Floor}))
	}
	// A refusal that is plain already need not disturb processes that are starting.
	if _, err := floorFor(layout, h, s, now); err != nil {
		return err
	}
	frozen := h
	frozen.Frozen = true
	if err := mustSwap(a.store.SwapHeader(ctx, h, frozen)); err != nil {
		return err
	}
	if frozen, s, err = a.List(ctx); err != nil {
		return err
	}
	if !frozen.Frozen || frozen.Layout != h.Layout {
		return errRaced
	}
	floor, err := floorFor(layout, frozen, s, now)
	for _, n := range s.Nodes {
		if err == nil && n.Token != "" {
			err = a.fence(ctx, n, n.Mark)
		}
	}
	next := Header{Layout: layout.String(), Floor: floor}
	if err != nil {
		next = Header{Layout: frozen.Layout, Floor: frozen.Floor}
	}
	return errors.Join(err, mustSwap(a.store.SwapHeader(ctx, frozen, next)))
}

// floorFor returns the time after which the new layout's keys are above every
// key that the marks allow under the old one.
func floorFor(layout keys.Layout, h Header, s Snapshot, now time.Time) (time.Time, error) {
	old, err := keys.ParseLayout(h.Layout)
	if err != nil {
		return time.Time{}, fmt.Errorf("the stored layout: %w", err)
	}
	highest, held := summarize(s)
	if len(held) > 0 {
		return time.Time{}, heldError(held[0])
	}
	first, top := old.Range(old.Epoch, later(highest, h.Floor).Add(1))
	if first > top {
		return time.Time{}, nil // no key was ever possible
	}
	at := layout.Decode(top).Time
	first, last := layout.Range(at, at.Add(1))
	if first > last || last < top {
		return time.Time{}, fmt.Errorf("keys up to %d may exist, and the new layout never gets above them", int64(top))
	}
	floor := roundUp(layout.Decode(last).Time)
	if floor.After(now) {
		return time.Time{}, fmt.Errorf("keys up to %d may exist, and the new layout gets above them only after %s; wait, or give it an earlier epoch",
			int64(top), stamp(floor))
	}
	return floor, nil
}

func heldError(n Node) error {
	return fmt.Errorf("node %d is held by %s; stop that process, or wait for its lease to expire", n.Number, n.Holder)
}

func mustSwap(swapped bool, err error) error {
	if err == nil && !swapped {
		return errRaced
	}
	return err
}
