package keys

import (
	"fmt"
	"math"
	"time"

	"github.com/keywright/keywright/keys/internal/pool"
)

// This file holds the one rule that covers bursts and every fault of the clock.
//
// The next key follows the last one, or starts the clock's tick if that is
// later. It is issued if its tick is within MaxLead of the clock, and within the
// lease. Otherwise there is an obstacle, until the clock or the ceiling has risen.
//
// After a failover, the clock is first put through [Fence.Date]. The result is
// called the date here. At all other times it equals the clock.
//
// Every method here needs the issuer's mutex.

// An obstacle is why no key can be issued now. The zero value means that one can.
type obstacle struct {
	fatal       error         // waiting will not help
	pastCeiling bool          // the lease must be renewed
	wait        time.Duration // the clock must advance by this much
	behind      time.Duration // set with wait: how far the next key is ahead of the clock
	fenced      bool          // the lease begins at a fence that the clock or the horizon has yet to pass
}

// readClock reads the wall clock, and counts its steps back.
func (is *issuer) readClock() time.Time {
	now := is.config.Now().Round(0) // drops the monotonic reading, which would hide a step
	if now.Before(is.lastRead) {
		is.meter.clockSteps++
	}
	is.lastRead = now
	return now
}

// look reads the clock and returns the cursor. If that has used up its ticks,
// and there are more above a fence, it first moves there.
func (is *issuer) look() (*cursor, time.Time) {
	c, now := is.cursor.Load(), is.readClock()
	if is.next != nil && !is.closed && is.nextTick(c, is.slope.Date(now)) > c.ceiling {
		is.switchTo(*is.next, true)
	}
	return is.cursor.Load(), now
}

// nextTick returns the tick of the next key.
func (is *issuer) nextTick(c *cursor, date time.Time) int64 {
	f := &is.format
	return max(f.tickOf(min(c.reached(), math.MaxInt64-1)+1), f.tickAt(date))
}

// lastTickByClock returns the last tick that the clock allows.
func (is *issuer) lastTickByClock(c *cursor, date time.Time) int64 {
	f := &is.format
	withLead := f.tickAt(date.Add(is.config.MaxLead))
	if !c.lease.unrecorded {
		return withLead
	}
	// Static stores no mark, so a restart could use a future tick again. It may
	// only finish the tick that it had begun before a small step back.
	return min(withLead, max(f.tickAt(date), c.tick()))
}

// obstacleAt applies the rule, and changes nothing.
func (is *issuer) obstacleAt(c *cursor, now time.Time) obstacle {
	f := &is.format
	if is.closed {
		return obstacle{fatal: ErrClosed}
	}
	date := is.slope.Date(now)
	if err := f.checkTime(date); err != nil {
		return obstacle{fatal: err}
	}
	position := c.reached()
	if position >= f.lastOf(f.lastTick) {
		return obstacle{fatal: f.outside(f.End())}
	}
	nextTick := is.nextTick(c, date)
	fenced := c.lease.Fence.At.After(now) && c.issued() == 0
	if nextTick <= is.lastTickByClock(c, date) {
		pastCeiling := nextTick > c.ceiling
		return obstacle{pastCeiling: pastCeiling, fenced: fenced && pastCeiling}
	}
	due := f.timeOf(nextTick)
	if !c.lease.unrecorded || nextTick == f.tickOf(position) { // Static begins no tick early
		due = due.Add(-is.config.MaxLead)
	}
	return obstacle{wait: is.slope.until(due, now), behind: f.timeOf(nextTick).Sub(now), fenced: fenced}
}

// followClock moves the cursor up to the clock's tick, and lets callers take
// from it without the mutex until that tick ends.
//
// If there is an obstacle, the cursor stays where it is. So a clock that shows
// next year for a moment costs no ticks.
func (is *issuer) followClock() (*cursor, obstacle) {
	f := &is.format
	// The monotonic clock is read first. A pause between the two readings then
	// ends the tick early, and never late.
	elapsed := time.Since(is.started)
	c, now := is.look()
	if o := is.obstacleAt(c, now); o != (obstacle{}) {
		c.tickEnds.Store(0)
		return c, o
	}
	date := is.slope.Date(now)
	tick := f.tickAt(date)
	is.meter.enterTick(tick, now, c)
	c.skipTo(f.firstOf(tick) - 1)
	c.allow(is.lastTickByClock(c, date))
	restOfTick := f.timeOf(tick + 1).Sub(date)
	c.tickEnds.Store(int64(elapsed + restOfTick))
	return c, obstacle{}
}

// explain turns an obstacle into the caller's error.
func (is *issuer) explain(o obstacle) error {
	switch {
	case o.fatal != nil:
		return o.fatal
	case o.pastCeiling && is.starved:
		return fmt.Errorf("%w: %w", ErrUnavailable, pool.ErrFull)
	case o.pastCeiling && is.renewalErr != nil:
		return fmt.Errorf("%w: %w", ErrUnavailable, is.renewalErr)
	case o.fenced:
		return fmt.Errorf("%w: the registry's server restarted or changed, and no key may be dated up to %s; retry",
			ErrUnavailable, is.cursor.Load().lease.Fence.At.Format(time.RFC3339))
	case o.pastCeiling:
		return fmt.Errorf("%w; check that the registry is up, that its pool has a free connection, "+
			"and on SQLite that no long transaction holds the write lock", ErrUnavailable)
	case is.cursor.Load().lease.unrecorded && is.lastRead.Equal(is.cursor.Load().lease.Floor):
		return fmt.Errorf("%w; it has not moved since the start, and Static never uses the tick that it starts in: "+
			"for a test with a frozen clock, use keystest.Registry", &ClockError{Behind: o.behind})
	case is.config.FreshNode && is.renewalErr != nil:
		return fmt.Errorf("%w; no fresh node was to be had: %w", &ClockError{Behind: o.behind}, is.renewalErr)
	}
	return &ClockError{Behind: o.behind}
}
