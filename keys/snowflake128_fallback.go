package keys

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/keywright/keywright/keys/internal/uuidv7"
	"github.com/keywright/keywright/sqltypes"
)

// A fallback issues UUIDv7 keys for a [Snowflake128] that can issue no leased one.
//
// Such a key never equals a leased one, because the version differs. Both kinds
// begin with the same 48 bits of time, so they sort together by the millisecond.
type fallback struct {
	now    func() time.Time
	logger *slog.Logger

	// outage is the source of the keys, and nil while leased ones are issued.
	// A source never goes back in time. Each outage therefore has its own, so that
	// a clock that was far ahead in one leaves no trace in the next.
	outage atomic.Pointer[uuidv7.Generator]
	issued atomic.Uint64
	closed atomic.Bool

	// These belong to the search for the first lease. The renewer finds later ones.
	failedStarts atomic.Uint64
	startErr     atomic.Pointer[error]
	stop         context.CancelFunc
	done         chan struct{}
}

var errNoNodeYet = fmt.Errorf("%w: no node has been leased yet", ErrUnavailable)

func newFallback(now func() time.Time, logger *slog.Logger) *fallback {
	f := &fallback{now: now, logger: logger, done: make(chan struct{})}
	f.startErr.Store(&errNoNodeYet)
	return f
}

// start calls lease in the background until that succeeds. It waits a while for
// the first attempt, and fails only for a mistake that time will not mend.
func (f *fallback) start(ctx context.Context, wait time.Duration, lease func(context.Context) error) error {
	var life context.Context
	life, f.stop = context.WithCancel(context.WithoutCancel(ctx))
	first := make(chan error, 1)
	go func() {
		defer close(f.done)
		err := f.try(life, lease)
		first <- err
		for pause := firstBackoff; err != nil && sleepOrWake(life, pause, nil); pause = min(2*pause, longestBackoff) {
			err = f.try(life, lease)
		}
	}()
	select {
	case err := <-first:
		if errors.Is(err, ErrLayoutMismatch) {
			f.close()
			return err
		}
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return nil
}

func (f *fallback) try(ctx context.Context, lease func(context.Context) error) error {
	err := lease(ctx)
	if err != nil && ctx.Err() == nil {
		f.failedStarts.Add(1)
		startErr := fmt.Errorf("%w: %w", errNoNodeYet, err)
		f.startErr.Store(&startErr)
	}
	return err
}

// whyNoLease is for the time before the first lease.
func (f *fallback) whyNoLease() error {
	if f.closed.Load() {
		return ErrClosed
	}
	return *f.startErr.Load()
}

// close ends the search for a first lease.
func (f *fallback) close() {
	f.closed.Store(true)
	f.stop()
	<-f.done
}

// fillOrFallBack takes the leased keys that are to be had at once, and UUIDv7
// keys for the rest of dst. It logs with no lock held, since a logger may itself
// ask for keys.
func (g *Snowflake128) fillOrFallBack(dst []sqltypes.UUID) error {
	f := g.fallback
	for len(dst) > 0 {
		// This is read first, so that a key from before an outage cannot end it.
		outage := f.outage.Load()
		r, err := g.takeAtOnce(int64(len(dst)))
		if err != nil {
			return f.fill(dst, outage, err)
		}
		if outage != nil && f.outage.CompareAndSwap(outage, nil) {
			f.logger.Info("keywright: issuing leased keys again", "node", r.node)
		}
		put128(dst[:r.count], r, g.random)
		dst = dst[r.count:]
	}
	return nil
}

// fill sets dst to keys of the outage. If that is nil, it begins one.
func (f *fallback) fill(dst []sqltypes.UUID, outage *uuidv7.Generator, cause error) error {
	if f.closed.Load() {
		return ErrClosed
	}
	if outage == nil {
		outage = uuidv7.New(f.now)
		if f.outage.CompareAndSwap(nil, outage) {
			f.logger.Warn("keywright: no leased key can be issued; falling back to UUIDv7", "error", cause)
		} else if other := f.outage.Load(); other != nil {
			outage = other // another caller began it first
		}
	}
	f.issued.Add(uint64(len(dst)))
	for i := range dst {
		outage.Write(&dst[i])
	}
	return nil
}

// takeAtOnce is [issuer.take] for a caller that will not wait.
func (g *Snowflake128) takeAtOnce(n int64) (run, error) {
	leased := g.leased.Load()
	if leased == nil {
		return run{}, g.fallback.whyNoLease()
	}
	is := leased.issuer
	if c := is.cursor.Load(); is.inTick(c) {
		if first, count := c.take(n); count > 0 {
			return run{first, count, c.node}, nil
		}
	}
	is.mu.Lock()
	defer is.mu.Unlock()
	for {
		c, o := is.followClock()
		if o != (obstacle{}) {
			is.askRenewer(o, false)
			return run{}, is.explain(o)
		}
		if first, count := c.take(n); count > 0 {
			return run{first, count, c.node}, nil
		}
	}
}
