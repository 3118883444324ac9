package keys

import (
	"context"
	"fmt"
	"time"
)

// A run is consecutive positions on one node.
type run struct {
	first, count int64
	node         int
}

// shortestSleep keeps a clock that stands still from making callers spin.
const shortestSleep = 100 * time.Microsecond

// takeSlowly consults the wall clock and takes up to n positions, waiting if it must.
func (g *Snowflake) takeSlowly(ctx context.Context, n int64) (run, error) {
	var w waiter
	g.mu.Lock()
	for {
		t := g.term.Load()
		now, s := g.advance(t)
		if s == (stall{}) {
			first, count := t.take(n)
			if count == 0 {
				continue // callers on the lock-free path took the rest
			}
			g.mu.Unlock()
			g.warnOfEnd(now)
			return run{first, count, t.node}, nil
		}
		if err := g.await(ctx, &w, t, s); err != nil {
			g.mu.Unlock()
			return run{}, err
		}
	}
}

// A waiter is one call's memory of how long the generator has stood still.
type waiter struct {
	since  time.Time
	issued uint64
}

// await sleeps until a stall may have passed, or returns why the call must fail.
// It needs the mutex, and lets go of it while asleep.
func (g *Snowflake) await(ctx context.Context, w *waiter, t *term, s stall) error {
	if s.fatal != nil {
		return s.fatal
	}
	// While others get keys, this caller is merely in a queue.
	if issued := g.meter.issued(t); w.since.IsZero() || issued != w.issued {
		w.since, w.issued = time.Now(), issued
	}
	patience := g.config.MaxWait - time.Since(w.since)
	pause, hopeless := s.wait, g.tooLong(s, patience)
	if g.askKeeper(s, hopeless) {
		pause, hopeless = patience, patience <= 0
	}
	if hopeless {
		return g.explain(s)
	}
	if err := g.sleep(ctx, pause); err != nil {
		return fmt.Errorf("%w: %w", err, g.explain(s))
	}
	return nil
}

// tooLong reports whether the clock needs more time than the caller has. The
// next tick is always worth waiting for.
func (g *Snowflake) tooLong(s stall, patience time.Duration) bool {
	return s.wait > 0 && s.wait-g.format.Tick > patience
}

// askKeeper wakes the keeper if it can end the stall, and reports whether it can.
func (g *Snowflake) askKeeper(s stall, tooLong bool) bool {
	move := tooLong && g.config.FreshNode
	if !s.registry && !move {
		return false
	}
	g.wantsMove = g.wantsMove || move
	g.wakeKeeper()
	return true
}

// sleep needs the mutex, and lets go of it until d has passed or something has changed.
func (g *Snowflake) sleep(ctx context.Context, d time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	changed, start := g.changed, time.Now()
	g.mu.Unlock()
	select {
	case <-time.After(max(d, shortestSleep)):
	case <-changed:
	case <-ctx.Done():
	}
	g.mu.Lock()
	g.meter.waits++
	g.meter.waited += time.Since(start)
	return ctx.Err()
}

// wakeCallers needs the mutex.
func (g *Snowflake) wakeCallers() {
	close(g.changed)
	g.changed = make(chan struct{})
}

// waitOutFloor holds back a new generator until the clock is past its floor, so
// that the first caller does not pay for the predecessor. That is the rest of a
// tick for Static, and the rest of a crashed process's window for a state file.
func (g *Snowflake) waitOutFloor(ctx context.Context) error {
	g.mu.Lock()
	wait := g.stallAt(g.term.Load(), g.readClock()).wait
	g.mu.Unlock()
	if wait <= 0 {
		return nil
	}
	select {
	case <-time.After(min(wait, g.config.Window+g.format.Tick)):
		return nil
	case <-ctx.Done():
		return fmt.Errorf("keys: wait out the time that the node's last holder reserved: %w", ctx.Err())
	}
}
