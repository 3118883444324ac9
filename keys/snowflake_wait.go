package keys

import (
	"context"
	"fmt"
	"time"
)

// shortestSleep keeps a clock that stands still from making callers spin.
const shortestSleep = 100 * time.Microsecond

// takeOrWait reads the wall clock and takes from 1 to n positions. It waits
// while there is an obstacle that can pass in time.
func (is *issuer) takeOrWait(ctx context.Context, n int64) (run, error) {
	defer is.warnOfEnd()
	is.mu.Lock()
	defer is.mu.Unlock()
	var p patience
	for {
		c, o := is.followClock()
		if o == (obstacle{}) {
			if first, count := c.take(n); count > 0 {
				return run{first, count, c.node}, nil
			}
			continue // callers without the mutex took all that was allowed
		}
		left := p.left(is.config.MaxWait, is.meter.issued(c))
		if err := is.await(ctx, o, left); err != nil {
			return run{}, err
		}
	}
}

// A patience measures one call's wait against MaxWait. It starts afresh whenever
// another caller got a key, because this one is then merely in a queue.
type patience struct {
	since  time.Time
	issued uint64 // the generator's count of keys at that time
}

func (p *patience) left(maxWait time.Duration, issued uint64) time.Duration {
	if p.since.IsZero() || issued != p.issued {
		*p = patience{since: time.Now(), issued: issued}
	}
	return maxWait - time.Since(p.since)
}

// await sleeps until the obstacle may have passed, or returns why the call must
// fail. It needs the mutex, and lets go of it while asleep.
func (is *issuer) await(ctx context.Context, o obstacle, left time.Duration) error {
	if o.fatal != nil {
		return o.fatal
	}
	pause := o.wait
	hopeless := is.clockTooFarBehind(o, left)
	if is.askRenewer(o, hopeless) {
		pause = left
		// A starved renewer may need the very connection that this caller holds.
		hopeless = left <= 0 || is.starved
	}
	if hopeless {
		return is.explain(o)
	}
	if err := is.sleep(ctx, pause); err != nil {
		return fmt.Errorf("%w: %w", err, is.explain(o))
	}
	return nil
}

// clockTooFarBehind reports whether the clock needs more time than the caller
// has left. One tick is always worth waiting for, however long ticks are.
func (is *issuer) clockTooFarBehind(o obstacle, left time.Duration) bool {
	oneTick := is.format.Tick
	if !is.slope.From.IsZero() {
		oneTick *= 2 // above a fence, it takes twice as long
	}
	return o.wait > 0 && o.wait-oneTick > left
}

// askRenewer wakes the renewer if it can remove the obstacle, and reports
// whether it can. It needs the mutex.
func (is *issuer) askRenewer(o obstacle, clockTooFarBehind bool) bool {
	move := clockTooFarBehind && is.config.FreshNode && !o.fenced
	if !o.pastCeiling && !move {
		return false
	}
	if move {
		is.moveWanted = true
	}
	select {
	case is.renewalWanted <- struct{}{}:
	default: // it has been asked already
	}
	return true
}

// sleep needs the mutex, and lets go of it until d has passed or something has changed.
func (is *issuer) sleep(ctx context.Context, d time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	changed, start := is.changed, time.Now()
	is.mu.Unlock()
	select {
	case <-time.After(max(d, shortestSleep)):
	case <-changed:
	case <-ctx.Done():
	}
	is.mu.Lock()
	is.meter.waits++
	is.meter.waited += time.Since(start)
	return ctx.Err()
}

// wakeCallers needs the mutex.
func (is *issuer) wakeCallers() {
	close(is.changed)
	is.changed = make(chan struct{})
}

// waitOutFloor holds back a new generator until its first key is due, so that
// the first caller does not have to wait. That takes the rest of a tick for
// Static, the rest of a crashed process's window for a state file, and the rest
// of the second after a change of server.
func (is *issuer) waitOutFloor(ctx context.Context) error {
	for {
		is.mu.Lock()
		o, changed, renewing := is.obstacleAt(is.look()), is.changed, is.renewalErr == nil
		is.mu.Unlock()
		is.warnOfEnd()
		switch {
		case o.pastCeiling && o.fenced && renewing:
			if sleepOrWake(ctx, longestBackoff, changed) {
				continue
			}
		case o.wait <= 0:
			return nil
		case o.fenced:
			if sleepOrWake(ctx, o.wait, nil) {
				return nil
			}
		case sleepOrWake(ctx, min(o.wait, is.config.Window+is.format.Tick), nil):
			return nil
		}
		return fmt.Errorf("keys: wait out the time that the node's last holder may have reserved: %w", ctx.Err())
	}
}
