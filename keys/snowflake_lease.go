package keys

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	skewWarning  = time.Second
	steadyWithin = time.Second
)

// renew extends the lease, or replaces it if it was lost or a caller asked to move.
func (g *Snowflake) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, g.requestTimeout())
	defer cancel()

	g.mu.Lock()
	t, now := g.term.Load(), g.readClock()
	lease, lost := t.lease, t.lost
	claim := g.claim(now, t.reached())
	move := g.wantsMove && g.stallAt(t, now).wait > g.format.Tick
	g.wantsMove = false
	g.mu.Unlock()

	if !lost {
		err := g.extend(ctx, t, lease, claim)
		if lost = errors.Is(err, ErrLeaseLost); !lost && (err != nil || !move) {
			return err
		}
	}
	lease, err := g.acquire(ctx, claim)
	if err != nil {
		return err
	}
	retired := g.succeed(t, lease, move)
	if retired == t && lost {
		return nil
	}
	if err := g.release(retired); err != nil {
		g.config.Logger.Warn("keywright: could not free a node", "node", retired.node, "error", err)
	}
	return nil
}

// requestTimeout gives up on a dead connection in time for another try within the window.
func (g *Snowflake) requestTimeout() time.Duration {
	return min(max(g.config.Window/renewalsPerWindow, time.Second), 10*time.Second)
}

// claim asks for one window beyond the clock, or beyond the keys where they lead it.
func (g *Snowflake) claim(now time.Time, position int64) Claim {
	now = now.Round(0)
	lead := min(max(g.format.timeOf(g.format.tickOf(position)).Sub(now), 0), g.config.MaxLead)
	return Claim{
		Layout: g.config.Layout, Now: now, Steady: g.originBy(now).Sub(g.trusted).Abs() < steadyWithin,
		Until: now.Add(lead + g.config.Window), MaxLead: g.config.MaxLead, Window: g.config.Window,
	}
}

// originBy returns what the wall clock read at the origin, had it never jumped.
func (g *Snowflake) originBy(now time.Time) time.Time { return now.Add(-time.Since(g.origin)) }

func (g *Snowflake) acquire(ctx context.Context, c Claim) (Lease, error) {
	origin := g.originBy(c.Now)
	lease, err := g.config.Registry.Acquire(ctx, c)
	if err != nil {
		return Lease{}, fmt.Errorf("acquire a node: %w", err)
	}
	g.granted(lease, origin)
	return lease, g.format.checkNode(lease.Node)
}

func (g *Snowflake) extend(ctx context.Context, t *term, lease Lease, c Claim) error {
	origin := g.originBy(c.Now)
	lease, err := g.config.Registry.Extend(ctx, lease, c)
	if errors.Is(err, ErrLeaseLost) {
		// The term goes on until it is replaced: its ticks are still its alone.
		g.mu.Lock()
		t.lost = true
		g.meter.leaseLosses++
		g.mu.Unlock()
		g.config.Logger.Warn("keywright: the lease was lost; acquiring another", "node", t.node)
	}
	if err != nil {
		return fmt.Errorf("extend the lease of node %d: %w", t.node, err)
	}
	g.granted(lease, origin)
	g.mu.Lock()
	defer g.mu.Unlock()
	t.lease, t.ceiling = lease, max(t.ceiling, g.format.tickAt(lease.Ceiling))
	return nil
}

// succeed puts a new lease in the old term's place, and returns the term that
// has ended: the old one, or the new one if the generator was closed meanwhile.
func (g *Snowflake) succeed(old *term, lease Lease, move bool) *term {
	f := &g.format
	next := newTerm(f, lease)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		next.stop()
		return next
	}
	old.stop()
	g.meter.retired += old.issued()
	if !move {
		// The new node may be a lower one, so only a later tick keeps the order.
		next.skipTo(f.lastOf(f.tickOf(min(old.final, f.lastOf(f.lastTick)-1) + 1)))
	}
	g.term.Store(next)
	return old
}

// release gives a stopped term's node and unused ticks back.
func (g *Snowflake) release(t *term) error {
	var used time.Time
	if t.issued() > 0 {
		used = g.format.timeOf(min(g.format.tickOf(t.final), t.ceiling))
	}
	ctx, cancel := context.WithTimeout(context.Background(), max(g.config.MaxWait, time.Second))
	defer cancel()
	if err := g.config.Registry.Release(ctx, t.lease, used); err != nil {
		return fmt.Errorf("keys: free node %d, which is offered again in %v anyway: %w", t.node, g.config.Window, err)
	}
	return nil
}

// granted notes what the registry made of the clock.
func (g *Snowflake) granted(l Lease, origin time.Time) {
	g.trusted = origin
	if l.Skew.Abs() > skewWarning {
		g.config.Logger.Warn("keywright: the local clock differs from the registry's; check NTP on both", "node", l.Node, "skew", l.Skew)
	}
}
