package keys

import (
	"context"
	"fmt"
	"time"
)

// A client makes the renewer's three kinds of call to the registry. It also
// remembers the clock of the last granted claim, to tell whether it has jumped since.
type client struct {
	config SnowflakeConfig
	format *format

	grantedWall time.Time // the wall clock of the last granted claim
	grantedAt   time.Time // the same moment, on the monotonic clock
	fence       time.Time // the last one that was logged
}

const (
	// acquireTimeout bounds the first request where the caller's context does not.
	acquireTimeout = 30 * time.Second
	// A wall clock that drifted less than this from the monotonic one is steady.
	steadyWithin = time.Second
	// Skew beyond this is logged.
	skewWarning = time.Second
)

// A request is a claim, and the moment of making it on the monotonic clock.
type request struct {
	claim Claim
	at    time.Time
}

// request asks for one window beyond the keys, which are lead ahead of the clock.
func (c *client) request(now time.Time, lead time.Duration) request {
	at := time.Now()
	expected := c.grantedWall.Add(at.Sub(c.grantedAt))
	return request{at: at, claim: Claim{
		Layout:  c.config.Layout,
		Now:     now,
		Steady:  !c.grantedAt.IsZero() && now.Sub(expected).Abs() < steadyWithin,
		Until:   now.Add(lead + c.config.Window),
		MaxLead: c.config.MaxLead,
		Window:  c.config.Window,

		MayShorten: true,
	}}
}

func (c *client) acquire(ctx context.Context, r request) (Lease, error) {
	lease, err := c.config.Registry.Acquire(ctx, r.claim)
	if err != nil {
		return Lease{}, fmt.Errorf("acquire a node: %w", err)
	}
	c.noteGrant(r, lease)
	return lease, c.format.checkNode(lease.Node)
}

func (c *client) extend(ctx context.Context, l Lease, r request) (Lease, error) {
	lease, err := c.config.Registry.Extend(ctx, l, r.claim)
	if err == nil {
		c.noteGrant(r, lease)
	}
	return lease, err
}

// release gives back a node and the ticks after lastUsed.
func (c *client) release(l Lease, lastUsed time.Time) error {
	ctx, cancel := context.WithTimeout(context.Background(), max(c.config.MaxWait, time.Second))
	defer cancel()
	if err := c.config.Registry.Release(ctx, l, lastUsed); err != nil {
		return fmt.Errorf("keys: free node %d, which is offered again in %v anyway: %w", l.Node, c.config.Window, err)
	}
	return nil
}

func (c *client) noteGrant(r request, l Lease) {
	c.grantedWall, c.grantedAt = r.claim.Now, r.at
	if lead := l.Fence.At.Sub(r.claim.Now); lead > 0 && !l.Fence.At.Equal(c.fence) {
		c.fence = l.Fence.At
		c.config.Logger.Warn("keywright: the registry's server restarted or changed; the keys of new reservations are dated after a fence",
			"node", l.Node, "fence", l.Fence.At, "lead", lead)
	}
	if l.Skew.Abs() > skewWarning {
		c.config.Logger.Warn("keywright: the local clock differs from the registry's; check NTP on both", "node", l.Node, "skew", l.Skew)
	}
}
