package keys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys/internal/pool"
)

// A renewer keeps the issuer supplied with a lease. It is the only part of a
// generator that talks to the registry. It follows two rules:
//
//   - The issuer gets a lease, or a higher ceiling, only after the registry
//     confirmed it. A timeout confirms nothing.
//   - A lease goes back to the registry only after its cursor was stopped.
//
// Its fields belong to its goroutine, and to close once that has ended.
type renewer struct {
	client
	issuer *issuer
	lease  Lease
	lost   bool // the registry said that the lease is no longer ours

	stop context.CancelFunc
	done chan struct{}
}

const (
	renewalsPerWindow = 3
	// shortestInterval paces the renewals while the registry grants little or nothing.
	shortestInterval = 100 * time.Millisecond

	// After a failure the pause doubles, from the first to the longest.
	firstBackoff   = 10 * time.Millisecond
	longestBackoff = time.Second
)

// noNode is the node of a generator that started in an outage, until it has one.
const noNode = -1

// startRenewer acquires the first lease, and keeps it until close.
func startRenewer(ctx context.Context, is *issuer, config SnowflakeConfig) (*renewer, error) {
	leased, err := config.Layout.compile()
	if err != nil {
		return nil, err
	}
	r := &renewer{client: client{config: config, format: &leased}, issuer: is, done: make(chan struct{})}
	first, cancel := context.WithTimeout(ctx, acquireTimeout)
	defer cancel()
	lease, err := r.acquire(first, r.request(config.Now().Round(0), 0))
	if err != nil {
		if !config.StartInOutage || !engine.Outage(err) || errors.Is(ctx.Err(), context.Canceled) {
			return nil, err
		}
		// It begins as if it had lost a lease, of which no tick is left.
		lease, r.lost = Lease{Node: noNode, Floor: config.Layout.Epoch, Ceiling: config.Layout.Epoch}, true
		is.noteRenewal(err)
		config.Logger.Warn("keywright: starting without a node; no keys until the registry grants one", "error", err)
	}
	r.lease = lease
	is.begin(lease)

	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	if lease.unrecorded {
		close(r.done) // Static has nothing to renew
	} else {
		go r.run(pool.WithObserver(ctx, is.noteStarved))
	}
	return r, nil
}

// close ends the renewals and frees the node. The issuer must be closed already.
func (r *renewer) close(lastUsed time.Time) error {
	r.stop()
	<-r.done
	if r.lease.Node == noNode {
		return nil
	}
	return r.release(r.lease, lastUsed)
}

// run renews at each interval, and sooner when a caller asks.
func (r *renewer) run(ctx context.Context) {
	defer close(r.done)
	if r.lost {
		r.renewUntilDone(ctx)
	}
	for took := time.Duration(0); ; took = r.renewUntilDone(ctx) {
		left, wake := r.issuer.reservedFor(r.grantedWall), r.issuer.renewalWanted
		if left == 0 {
			wake = nil // callers cannot hurry a horizon
		}
		life := cmp.Or(r.lease.Life, r.config.Window)
		interval := min(life/renewalsPerWindow, max(left/renewalsPerWindow, shortestInterval))
		if !sleepOrWake(ctx, interval-took, wake) {
			return
		}
	}
}

// renewUntilDone tries until a renewal succeeds or ctx ends. It returns how long
// the last attempt took.
func (r *renewer) renewUntilDone(ctx context.Context) time.Duration {
	longest := min(max(r.config.Window/renewalsPerWindow/2, firstBackoff), longestBackoff)
	for backoff := firstBackoff; ; backoff = min(2*backoff, longest) {
		start := time.Now()
		err := r.renew(ctx)
		if ctx.Err() != nil {
			return 0
		}
		r.issuer.noteRenewal(err)
		if err == nil {
			return time.Since(start)
		}
		r.config.Logger.Warn("keywright: could not renew the lease", "node", r.lease.Node, "error", err)
		// Callers cannot cut this pause short, or they would hammer a registry that is down.
		if !sleepOrWake(ctx, backoff, nil) {
			return 0
		}
	}
}

// sleepOrWake waits for d or for wake. It reports false if ctx has ended.
func sleepOrWake(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// renew extends the lease. It replaces a lease that is lost, or that a caller
// asked to leave.
func (r *renewer) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.renewalTimeout())
	defer cancel()
	need := r.issuer.need()
	request := r.request(need.now, need.lead)

	if !r.lost {
		if err := r.extendLease(ctx, request); err != nil {
			return err
		}
	}
	if r.lost || need.move {
		// A move is the one case in which keys may get smaller: it follows the clock back.
		keepOrder := !need.move
		return r.replaceLease(ctx, request, keepOrder)
	}
	return nil
}

// renewalTimeout gives up on a dead connection in time for another try within the window.
func (r *renewer) renewalTimeout() time.Duration {
	return min(max(r.config.Window/renewalsPerWindow, time.Second), 10*time.Second)
}

// extendLease raises the ceiling, or finds that the lease is lost.
func (r *renewer) extendLease(ctx context.Context, request request) error {
	lease, err := r.extend(ctx, r.lease, request)
	switch {
	case errors.Is(err, ErrLeaseLost):
		r.lost = true
		r.issuer.noteLoss()
		r.config.Logger.Warn("keywright: the lease was lost; acquiring another", "node", r.lease.Node)
	case err != nil:
		return fmt.Errorf("extend the lease of node %d: %w", r.lease.Node, err)
	default:
		r.lease = lease
		r.issuer.extend(lease)
	}
	return nil
}

// replaceLease moves the issuer to a newly acquired node.
func (r *renewer) replaceLease(ctx context.Context, request request, keepOrder bool) error {
	next, err := r.acquire(ctx, request)
	if err != nil {
		return err
	}
	lastUsed, replaced := r.issuer.replace(next, keepOrder)
	if !replaced {
		r.giveBack(next, time.Time{}) // the generator was closed meanwhile
		return nil
	}
	if !r.lost {
		r.giveBack(r.lease, lastUsed)
	}
	r.lease, r.lost = next, false
	return nil
}

// giveBack releases a lease. A failure is only logged, since the lease expires anyway.
func (r *renewer) giveBack(l Lease, lastUsed time.Time) {
	if err := r.release(l, lastUsed); err != nil {
		r.config.Logger.Warn("keywright: could not free a node", "node", l.Node, "error", err)
	}
}
