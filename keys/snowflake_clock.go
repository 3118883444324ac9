package keys

import (
	"fmt"
	"time"
)

// One rule meets every fault of the clock, and bursts too. The next key is the
// position after the last, or the first of the clock's tick if that is higher.
// It is issued if its tick is within the horizon and the ceiling. Otherwise the
// caller is stalled, until the clock or the registry lifts the bound.
//
// All methods in this file need the generator's mutex.

// A stall is why no key can be issued now. The zero stall means that one can.
type stall struct {
	fatal    error         // waiting will not help
	registry bool          // the ceiling must rise
	wait     time.Duration // the clock must advance by this much
	behind   time.Duration // with wait: how far the next key is ahead of the clock
}

// readClock reads the wall clock, and counts its steps back.
func (g *Snowflake) readClock() time.Time {
	now := g.config.Now().Round(0)
	if now.Before(g.lastRead) {
		g.meter.clockSteps++
	}
	g.lastRead = now
	return now
}

// horizon returns the last tick that the clock allows.
func (g *Snowflake) horizon(t *term, now time.Time) int64 {
	tick := g.format.tickAt(now.Add(g.config.MaxLead))
	if t.lease.unrecorded {
		// No lead, but a tick that is begun may be finished after a small step back.
		return min(tick, max(g.format.tickAt(now), g.format.tickOf(t.reached())))
	}
	return tick
}

// stallAt applies the rule, and changes nothing.
func (g *Snowflake) stallAt(t *term, now time.Time) stall {
	f := &g.format
	if g.closed {
		return stall{fatal: ErrClosed}
	}
	if err := f.checkTime(now); err != nil {
		return stall{fatal: err}
	}
	position := t.reached()
	if position >= f.lastOf(f.lastTick) {
		return stall{fatal: f.outside(f.End())}
	}
	next := max(f.tickOf(position+1), f.tickAt(now))
	if next > g.horizon(t, now) {
		behind := f.timeOf(next).Sub(now)
		if t.lease.unrecorded && next > f.tickOf(position) {
			return stall{wait: behind, behind: behind}
		}
		return stall{wait: behind - g.config.MaxLead, behind: behind}
	}
	return stall{registry: next > t.ceiling}
}

// advance brings the term up to the clock, and opens the lock-free path until
// the tick ends. A stalled term is left where it is, so that a clock that
// briefly shows next year costs nothing.
func (g *Snowflake) advance(t *term) (time.Time, stall) {
	f := &g.format
	elapsed := g.elapsed() // first, so that a delay here can only shorten the tick
	now := g.readClock()
	s := g.stallAt(t, now)
	if s != (stall{}) {
		t.staleAt.Store(0)
		return now, s
	}
	tick := f.tickAt(now)
	g.meter.enterTick(tick, now, t)
	t.skipTo(f.firstOf(tick) - 1)
	t.limit.Store(f.lastOf(min(g.horizon(t, now), t.ceiling)))
	t.staleAt.Store(elapsed + int64(f.timeOf(tick+1).Sub(now)))
	return now, s
}

// explain turns a stall into the caller's error.
func (g *Snowflake) explain(s stall) error {
	switch {
	case s.fatal != nil:
		return s.fatal
	case s.registry && g.registryErr != nil:
		return fmt.Errorf("%w: %w", ErrUnavailable, g.registryErr)
	case s.registry:
		return fmt.Errorf("%w; check that the registry is up, and that its pool has a free connection", ErrUnavailable)
	case g.config.FreshNode && g.registryErr != nil:
		return fmt.Errorf("%w; no fresh node was to be had: %w", &ClockError{Behind: s.behind}, g.registryErr)
	}
	return &ClockError{Behind: s.behind}
}
