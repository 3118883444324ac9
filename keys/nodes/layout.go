package nodes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
)

// ChangeLayout gives the namespace another layout. It refuses while a node is
// held, or if a key made from now on could be at or below an earlier one.
//
// It freezes the header first, so that no node is acquired while it reads the
// marks. The last write stores the new layout, or the old one again, and unfreezes.
func ChangeLayout(ctx context.Context, registry keys.Registry, layout keys.Layout) error {
	store, err := lease.StoreOf(registry)
	if err := errors.Join(err, layout.Validate()); err != nil {
		return err
	}
	now := time.Now()
	if _, err := layout.Encode(keys.Parts{Time: now}); err != nil {
		return fmt.Errorf("no key could be made with that layout today: %w", err)
	}
	h, records, err := read(ctx, store)
	if err != nil {
		return err
	}
	if h.Revision == 0 || h.Layout == layout.String() {
		// No key changes its meaning. This also unfreezes after an interrupted change.
		return mustSwap(store.SwapHeader(ctx, h, lease.Header{Layout: layout.String(), Floor: h.Floor}))
	}
	// Check once before freezing, so that a refusal does not disturb a process that is starting.
	if _, err := floorFor(layout, h, records, now); err != nil {
		return err
	}
	frozen, records, err := freeze(ctx, store, h)
	if err != nil {
		return err
	}
	floor, err := floorFor(layout, frozen, records, now)
	if err == nil {
		err = revokeAll(ctx, store, records)
	}
	next := lease.Header{Layout: layout.String(), Floor: floor}
	if err != nil {
		next = lease.Header{Layout: frozen.Layout, Floor: frozen.Floor}
	}
	return errors.Join(err, mustSwap(store.SwapHeader(ctx, frozen, next)))
}

// freeze stops acquisitions, and returns the namespace as it is afterwards.
func freeze(ctx context.Context, store lease.Store, h lease.Header) (lease.Header, []lease.Node, error) {
	next := h
	next.Frozen = true
	if err := mustSwap(store.SwapHeader(ctx, h, next)); err != nil {
		return lease.Header{}, nil, err
	}
	frozen, records, err := read(ctx, store)
	if err == nil && (!frozen.Frozen || frozen.Layout != h.Layout) {
		err = errRaced
	}
	return frozen, records, err
}

// revokeAll ends every lease that has expired without being released.
func revokeAll(ctx context.Context, store lease.Store, records []lease.Node) error {
	for _, n := range records {
		if n.Token == "" {
			continue
		}
		if err := revoke(ctx, store, n, n.Mark); err != nil {
			return err
		}
	}
	return nil
}

// floorFor returns the time after which the new layout's keys are above every
// key that the marks allow under the old one.
func floorFor(layout keys.Layout, h lease.Header, records []lease.Node, now time.Time) (time.Time, error) {
	old, err := storedLayout(h)
	if err != nil {
		return time.Time{}, err
	}
	highestMark := h.Floor
	for _, n := range records {
		if n.Held {
			return time.Time{}, heldError(n)
		}
		if n.Mark.After(highestMark) {
			highestMark = n.Mark
		}
	}
	lowestKey, highestKey := old.Range(old.Epoch, highestMark.Add(time.Nanosecond))
	if lowestKey > highestKey {
		return time.Time{}, nil // no key was ever possible
	}

	// Find the tick in which the new layout reaches the highest old key.
	tick := layout.Decode(highestKey).Time
	first, last := layout.Range(tick, tick.Add(time.Nanosecond))
	if first > last || last < highestKey {
		return time.Time{}, fmt.Errorf("keys up to %d may exist, and the new layout never gets above them", int64(highestKey))
	}
	floor := lease.RoundUp(layout.Decode(last).Time)
	if floor.After(now) {
		return time.Time{}, fmt.Errorf("keys up to %d may exist, and the new layout gets above them only after %s; wait, or give it an earlier epoch",
			int64(highestKey), floor.Format(time.RFC3339))
	}
	return floor, nil
}
