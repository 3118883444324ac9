package keys

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// The keeper is the one goroutine that talks to the registry after start-up.
// Callers never do, so they cannot deadlock on a connection that they hold.
type keeper struct {
	wake   chan struct{}
	cancel context.CancelFunc
	done   chan struct{}
}

const (
	renewalsPerWindow = 3
	firstBackoff      = 10 * time.Millisecond
	skewWarning       = time.Second
)

func (g *Snowflake) startKeeper(ctx context.Context) {
	ctx, g.cancel = context.WithCancel(ctx)
	g.wake, g.done = make(chan struct{}, 1), make(chan struct{})
	go g.keep(ctx)
}

func (k *keeper) wakeKeeper() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (k *keeper) stopKeeper() {
	if k.cancel != nil {
		k.cancel()
		<-k.done
	}
}

func (g *Snowflake) keep(ctx context.Context) {
	defer close(g.done)
	interval := g.config.Window / renewalsPerWindow
	pause, backoff, wake := interval, firstBackoff, g.wake
	for {
		select {
		case <-time.After(pause):
		case <-wake:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return
		}
		start := time.Now()
		err := g.renew(ctx)
		if ctx.Err() != nil {
			return
		}
		g.settle(err)
		if err == nil {
			pause, backoff, wake = interval-time.Since(start), firstBackoff, g.wake
			continue
		}
		g.config.Logger.Warn("keywright: could not renew the lease", "node", g.Node(), "error", err)
		// Deaf to callers meanwhile, or they would hammer a registry that is down.
		pause, backoff, wake = backoff, min(2*backoff, max(interval/2, firstBackoff), time.Second), nil
	}
}

// settle records how a renewal ended, and has the waiting callers look again.
func (g *Snowflake) settle(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.registryErr = err; err != nil {
		g.meter.registryErrors++
	}
	select {
	case <-g.wake: // whoever still needs more will ask again
	default:
	}
	g.wakeCallers()
}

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
	return Claim{Layout: g.config.Layout, Now: now, Until: now.Add(lead + g.config.Window), Lead: g.config.MaxLead, Window: g.config.Window}
}

func (g *Snowflake) acquire(ctx context.Context, c Claim) (Lease, error) {
	lease, err := g.config.Registry.Acquire(ctx, c)
	if err != nil {
		return Lease{}, fmt.Errorf("acquire a node: %w", err)
	}
	g.warnOfSkew(lease)
	return lease, g.format.checkNode(lease.Node)
}

func (g *Snowflake) extend(ctx context.Context, t *term, lease Lease, c Claim) error {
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
	g.warnOfSkew(lease)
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

func (g *Snowflake) warnOfSkew(l Lease) {
	if l.Skew.Abs() > skewWarning {
		g.config.Logger.Warn("keywright: the local clock differs from the registry's; check NTP on both", "node", l.Node, "skew", l.Skew)
	}
}
