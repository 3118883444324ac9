package keys

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keywright/keywright/sqltypes"
)

// Snowflake is a [Generator] of 64-bit keys that sort by time. Its keys rise,
// across a change of node too, unless the layout has lanes or
// [SnowflakeConfig.FreshNode] took effect; then they rise within each lease.
type Snowflake struct {
	format format
	config SnowflakeConfig
	origin time.Time // of the monotonic clock
	term   atomic.Pointer[term]

	keeper
	closeOnce sync.Once

	mu          sync.Mutex
	changed     chan struct{} // closed and replaced when a waiting caller should look again
	closed      bool
	lastRead    time.Time // of the wall clock
	registryErr error     // why the last renewal failed; nil if it did not
	wantsMove   bool      // a caller asked for a fresh node
	meter       meter
}

var _ Generator[sqltypes.Snowflake] = (*Snowflake)(nil)

// acquireTimeout bounds the first request where the caller's context does not.
const acquireTimeout = 30 * time.Second

// NewSnowflake leases a node and keeps the lease until [Snowflake.Close]. The
// context bounds this call alone.
func NewSnowflake(ctx context.Context, config SnowflakeConfig) (*Snowflake, error) {
	f, err := config.Layout.compile()
	if err != nil {
		return nil, err
	}
	if config, err = config.resolve(&f); err != nil {
		return nil, err
	}
	now := config.Now()
	if err := f.checkTime(now); err != nil {
		return nil, err
	}
	g := &Snowflake{format: f, config: config, origin: time.Now(), changed: make(chan struct{})}
	acquireCtx, cancel := context.WithTimeout(ctx, acquireTimeout)
	defer cancel()
	lease, err := g.acquire(acquireCtx, g.claim(now, 0))
	if err != nil {
		return nil, err
	}
	g.term.Store(newTerm(&f, lease))
	g.warnOfEnd(now)
	if !lease.unrecorded {
		g.startKeeper(context.WithoutCancel(ctx))
	}
	if err := g.waitOutFloor(ctx); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

// Next returns a new key. It waits only if the key would be too far ahead of
// the clock, or beyond the reserved time.
func (g *Snowflake) Next(ctx context.Context) (sqltypes.Snowflake, error) {
	if t := g.term.Load(); g.elapsed() < t.staleAt.Load() {
		if position, count := t.take(1); count > 0 {
			return g.format.key(position, t.node), nil
		}
	}
	r, err := g.takeSlowly(ctx, 1)
	if err != nil {
		return 0, err
	}
	return g.format.key(r.first, r.node), nil
}

// Fill sets every element of dst to a new key, in rising order.
func (g *Snowflake) Fill(ctx context.Context, dst []sqltypes.Snowflake) error {
	for len(dst) > 0 {
		t := g.term.Load()
		r := run{node: t.node}
		if g.elapsed() < t.staleAt.Load() {
			r.first, r.count = t.take(int64(len(dst)))
		}
		if r.count == 0 {
			var err error
			if r, err = g.takeSlowly(ctx, int64(len(dst))); err != nil {
				return err
			}
		}
		g.format.keys(dst[:r.count], r.first, r.node)
		dst = dst[r.count:]
	}
	return nil
}

// Observe makes every later key larger than id, a key from another process with
// the same layout, so that an effect sorts after its cause. It refuses a key
// beyond the lead with a [*ClockError]. With lanes, which have no such order, it
// returns [errors.ErrUnsupported].
func (g *Snowflake) Observe(id sqltypes.Snowflake) error {
	f := &g.format
	if f.LaneBits > 0 {
		return fmt.Errorf("keys: a layout with lanes has no order across nodes to observe: %w", errors.ErrUnsupported)
	}
	if id < 0 {
		return fmt.Errorf("%w: the key %d is negative", ErrOutsideLayout, int64(id))
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return ErrClosed
	}
	t, now := g.term.Load(), g.readClock()
	position, _ := f.split(id)
	if tick := f.tickOf(position); tick > min(g.horizon(t, now), f.lastTick) {
		return &ClockError{Behind: f.timeOf(tick).Sub(now)}
	}
	t.skipTo(f.under(id, t.node))
	return nil
}

// Node returns the current node. It changes when a lease is lost.
func (g *Snowflake) Node() int { return g.term.Load().node }

// Close stops issuing, and then frees the node for the next process. If that
// fails, no harm is done: the node is offered again after one window. Later
// calls return nil.
func (g *Snowflake) Close() (err error) {
	g.closeOnce.Do(func() {
		g.mu.Lock()
		t := g.term.Load()
		t.stop()
		g.closed = true
		g.wakeCallers()
		g.mu.Unlock()

		g.stopKeeper()
		err = g.release(t)
	})
	return err
}

func (g *Snowflake) elapsed() int64 { return int64(time.Since(g.origin)) }
