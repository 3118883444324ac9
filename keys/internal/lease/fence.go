package lease

import (
	"context"
	"fmt"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/failover"
)

// This file has the two rules that keep keys unique when a store loses confirmed
// writes. The comment of package keys proves that they suffice.
//
//  1. The horizon: no ceiling is beyond the server's clock plus the reach.
//  2. The fence: no tick is granted up to the last change of server, plus the
//     reach, plus clockError.

const (
	// clockError is how far a server's clock may be behind that of an earlier one.
	clockError = time.Second
	// headStart is how long the horizon rises above a fence before the keys follow.
	// It gives a holder's first renewals some time to come through.
	headStart = time.Second
)

// The bounds are the horizon and the fence, as one step has read them. The zero
// value, for a store that loses nothing, bounds nothing.
type bounds struct {
	status failover.Status // whose record names the server that answered
	reach  time.Duration
}

// readBounds first brings the record of the server and the reach up to date.
func (s step) readBounds(ctx context.Context, c keys.Claim) (b bounds, err error) {
	store, ok := s.store.(FailoverStore)
	if !ok {
		return bounds{}, nil
	}
	for ctx.Err() == nil {
		if b.status, err = store.Status(ctx); err != nil {
			return bounds{}, err
		}
		// A change in the future was dated by clocks that have been corrected since.
		misdated := b.status.Record.ChangedAt.Sub(b.status.Current.Now) > maxSkew
		if !b.status.Changed() && !misdated {
			b.reach, err = store.RaiseReach(ctx, (c.Window + c.MaxLead + time.Microsecond - 1).Truncate(time.Microsecond))
			return b, err
		}
		// Every later caller trusts the record's time, so no wrong clock may write it.
		if _, err := s.judgeClock(c, "", Snapshot{Now: b.status.Current.Now}); err != nil {
			return bounds{}, err
		}
		// The claim's clock was read before any wait for a connection, when the last server may still have run.
		clock := c.Now.Add(time.Since(s.began))
		if err := store.NoteChange(ctx, b.status, min(b.status.Lag(clock), maxSkew)); err != nil {
			return bounds{}, err
		}
	}
	return bounds{}, ctx.Err()
}

// stillHold reports whether the server is still the one that the bounds were
// read on. A step asks after its swap: if not, it decided by another server's fence.
func (s step) stillHold(ctx context.Context, b bounds) (bool, error) {
	store, ok := s.store.(FailoverStore)
	if !ok {
		return true, nil
	}
	status, err := store.Status(ctx)
	return status.Current.ID == b.status.Current.ID && status.NodesTable == b.status.NodesTable, err
}

// fence returns the fence, for a claim whose clock is skew ahead of the server's.
func (b bounds) fence(c keys.Claim, skew time.Duration) keys.Fence {
	if b.status.Record.ChangedAt.IsZero() {
		return keys.Fence{}
	}
	passedByHorizon := b.status.Record.ChangedAt.Add(clockError)
	f := keys.Fence{At: passedByHorizon.Add(b.reach)}
	if c.MaxLead > 0 {
		f.From = passedByHorizon.Add(headStart + skew)
	}
	return f
}

// firstUse returns the time of the first key that a claim could make above the fence.
func firstUse(c keys.Claim, f keys.Fence) time.Time { return later(f.Date(c.Now), f.At) }

// ceiling returns the ceiling that lasts a claim for the given life, as far as
// the horizon allows. For a second after a change, that is not above the fence.
func (b bounds) ceiling(c keys.Claim, f keys.Fence, life time.Duration) (time.Time, error) {
	// Above a fence, the time of the keys runs at half speed.
	lastUse := later(c.Now.Add(life), firstUse(c, f).Add(life/2))
	ceiling := RoundUp(c.Until.Add(lastUse.Sub(c.Now) - c.Window))
	if b.reach == 0 {
		return ceiling, nil
	}
	now := b.status.Current.Now
	horizon := now.Add(b.reach).Truncate(time.Microsecond)
	switch {
	case c.Now.After(horizon):
		return time.Time{}, fmt.Errorf("%w: it reads %s and the server's %s, which reserves only %v ahead; correct whichever is wrong",
			keys.ErrClockSkew, stamp(c.Now), stamp(now), b.reach)
	case ceiling.After(horizon):
		return horizon, nil
	}
	return ceiling, nil
}
