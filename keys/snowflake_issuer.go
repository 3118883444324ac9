package keys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keywright/keywright/sqltypes"
)

// An issuer serves callers from the current lease's cursor. It keeps their keys
// rising, and within MaxLead of the clock. It never talks to the registry, so a
// caller never needs a connection.
//
// Within a tick, callers take from the cursor without a lock. The first caller
// after the tick takes the mutex, reads the wall clock and moves the cursor on.
type issuer struct {
	format  format
	config  SnowflakeConfig
	started time.Time // for its monotonic reading
	cursor  atomic.Pointer[cursor]

	// renewalWanted wakes the renewer before its time.
	renewalWanted chan struct{}

	mu         sync.Mutex
	closed     bool
	changed    chan struct{} // closed and replaced when waiting callers should look again
	next       *Lease        // the ticks above a fence, for when the cursor's are used up
	slope      Fence         // dates the keys; it is the highest that a lease or Observe has brought
	lastRead   time.Time     // the previous reading of the wall clock
	renewalErr error         // why the last renewal failed; nil if it did not
	starved    bool          // the renewer is waiting on a full pool
	moveWanted bool          // a caller asked for a fresh node
	meter      meter
}

func newIssuer(f format, config SnowflakeConfig) *issuer {
	return &issuer{
		format:        f,
		config:        config,
		started:       time.Now(),
		renewalWanted: make(chan struct{}, 1),
		changed:       make(chan struct{}),
	}
}

// A run is consecutive positions on one node.
type run struct {
	first, count int64
	node         int
}

// take returns from 1 to n positions.
func (is *issuer) take(ctx context.Context, n int64) (run, error) {
	if c := is.cursor.Load(); is.inTick(c) {
		if first, count := c.take(n); count > 0 {
			return run{first, count, c.node}, nil
		}
	}
	return is.takeOrWait(ctx, n)
}

// inTick reports whether the tick in which the wall clock was last read still lasts.
func (is *issuer) inTick(c *cursor) bool {
	return int64(time.Since(is.started)) < c.tickEnds.Load()
}

// skipPast makes every later key larger than id.
func (is *issuer) skipPast(id sqltypes.Snowflake) error {
	f := &is.format
	if f.LaneBits > 0 {
		return fmt.Errorf("keys: a layout with lanes has no order across nodes to observe: %w", errors.ErrUnsupported)
	}
	if id < 0 {
		return fmt.Errorf("%w: the key %d is negative", ErrOutsideLayout, int64(id))
	}
	is.mu.Lock()
	defer is.mu.Unlock()
	if is.closed {
		return ErrClosed
	}
	c, now := is.look()
	position, _ := f.split(id)
	tick := f.tickOf(position)
	if tick > min(is.lastTickByClock(c, is.slope.Date(now)), f.lastTick) {
		// The key may be from above a fence that this holder has not heard of yet.
		horizon := now.Add(c.lease.Reach - c.lease.Skew + skewWarning)
		if c.lease.Reach == 0 || is.config.MaxLead == 0 || tick > min(f.tickAt(horizon), f.lastTick) {
			return &ClockError{Behind: f.timeOf(tick).Sub(now)}
		}
		is.slope = Fence{At: f.timeOf(tick), From: now}
	}
	c.skipTo(f.under(id, c.node))
	return nil
}

// close stops issuing for good. It returns what [cursor.stop] does.
func (is *issuer) close() (lastUsed time.Time) {
	is.mu.Lock()
	defer is.mu.Unlock()
	is.closed = true
	is.wakeCallers()
	return is.cursor.Load().stop()
}

// The remaining methods are for the renewer.

// A need is what the issuer wants from the next renewal.
type need struct {
	now  time.Time     // the wall clock
	lead time.Duration // how far the keys are ahead of it
	move bool          // a fresh node, because the clock stepped far back
}

func (is *issuer) need() need {
	is.mu.Lock()
	defer is.mu.Unlock()
	c, now := is.look()
	stillBehind := is.obstacleAt(c, now).wait > is.format.Tick
	move := is.moveWanted && stillBehind
	is.moveWanted = false
	date := is.slope.Date(now)
	keysAt := date.Add(min(c.lead(date), is.config.MaxLead))
	// The registry allows for the lead that its own fence causes.
	latest := cmp.Or(is.next, &c.lease)
	return need{now: now, lead: max(keysAt.Sub(latest.Fence.Date(now)), 0), move: move}
}

// reservedFor returns how long keys would last without another renewal.
func (is *issuer) reservedFor(now time.Time) time.Duration {
	is.mu.Lock()
	defer is.mu.Unlock()
	return is.reservationLeft(now)
}

// begin starts issuing under the first lease.
func (is *issuer) begin(l Lease) {
	is.slope = l.Fence
	is.cursor.Store(newCursor(&is.format, l))
}

// extend lets the cursor use a renewal of its lease. Ticks beyond a fence are
// kept for later, because those that the cursor has are nearer to the clock.
func (is *issuer) extend(l Lease) {
	is.mu.Lock()
	defer is.mu.Unlock()
	if c := is.cursor.Load(); is.next == nil && !l.Floor.After(c.lease.Ceiling) {
		c.extend(l)
	} else {
		is.next = &l
	}
}

// replace goes on under another lease, and returns what [cursor.stop] does. If
// keys keep their order and the lease is above a fence, it is kept for later, as
// in extend. If the issuer is closed, it changes nothing and reports false.
func (is *issuer) replace(l Lease, keepOrder bool) (lastUsed time.Time, ok bool) {
	is.mu.Lock()
	defer is.mu.Unlock()
	switch {
	case is.closed:
		return time.Time{}, false
	case keepOrder && l.Fence.At.After(is.lastRead):
		is.next = &l
		return time.Time{}, true
	}
	return is.switchTo(l, keepOrder), true
}

// switchTo stops the cursor and starts one on the lease. It needs the mutex.
func (is *issuer) switchTo(l Lease, keepOrder bool) (lastUsed time.Time) {
	f := &is.format
	old, next := is.cursor.Load(), newCursor(f, l)
	lastUsed = old.stop()
	is.meter.earlierKeys += old.issued()
	if !keepOrder || l.Fence.Date(is.lastRead).After(is.slope.Date(is.lastRead)) {
		is.slope = l.Fence
	}
	if keepOrder {
		// The new node may be a lower one, so only a later tick gives larger keys.
		// Count from the position that would have come next: Observe may have
		// promised to start there.
		following := min(old.reached(), f.lastOf(f.lastTick)-1) + 1
		next.skipTo(f.lastOf(f.tickOf(following)))
	}
	is.next = nil
	is.cursor.Store(next)
	return lastUsed
}

// noteLoss counts a lost lease. The cursor goes on until it is replaced, since
// the ticks up to its ceiling are still its own.
func (is *issuer) noteLoss() {
	is.mu.Lock()
	defer is.mu.Unlock()
	is.meter.leaseLosses++
}

// noteStarved records whether the renewer is waiting on a full pool.
func (is *issuer) noteStarved(starved bool) {
	is.mu.Lock()
	defer is.mu.Unlock()
	is.starved = starved
	is.wakeCallers()
}

// noteRenewal records how a renewal ended, and has waiting callers look again.
func (is *issuer) noteRenewal(err error) {
	is.mu.Lock()
	defer is.mu.Unlock()
	is.renewalErr = err
	if err != nil {
		is.meter.registryErrors++
	}
	select {
	case <-is.renewalWanted: // a caller that still needs more will ask again
	default:
	}
	is.wakeCallers()
}
