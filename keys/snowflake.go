package keys

import (
	"context"
	"errors"
	"sync"

	"github.com/keywright/keywright/sqltypes"
)

// Snowflake is a [Generator] of 64-bit keys that sort by time.
//
// Its keys rise, also across a change of node. There are two exceptions, in
// which they rise only within each lease: a layout with lanes, and a move under
// [SnowflakeConfig.FreshNode].
type Snowflake struct {
	// The generator has three parts:
	//
	//   - A cursor counts through one lease, and never leaves it.
	//   - The issuer moves the cursor with the clock, and makes callers wait.
	//   - The renewer talks to the registry, and hands the issuer what it confirmed.
	//
	// The first and the last keep keys unique. The issuer keeps them near the clock.
	issuer    *issuer
	renewer   *renewer
	closeOnce sync.Once
}

var _ Generator[sqltypes.Snowflake] = (*Snowflake)(nil)

// NewSnowflake leases a node and keeps the lease until [Snowflake.Close]. The
// context bounds this call alone.
//
// Just after a SQL server restarted or failed over, it waits for about a second.
// It waits for about one window if MaxLead is then negative, and with a state
// file after a crash.
func NewSnowflake(ctx context.Context, config SnowflakeConfig) (*Snowflake, error) {
	f, err := config.Layout.compile()
	if err != nil {
		return nil, err
	}
	if config, err = config.resolve(&f); err != nil {
		return nil, err
	}
	return startSnowflake(ctx, f, config)
}

// startSnowflake takes a resolved config. It leases a node of the config's
// layout, and counts in the ticks and sequences of f.
func startSnowflake(ctx context.Context, f format, config SnowflakeConfig) (*Snowflake, error) {
	if err := f.checkTime(config.Now()); err != nil {
		return nil, err
	}
	is := newIssuer(f, config)
	r, err := startRenewer(ctx, is, config)
	if err != nil {
		return nil, err
	}
	g := &Snowflake{issuer: is, renewer: r}
	if err := is.waitOutFloor(ctx); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

// Next returns a new key. It waits only if the key would be too far ahead of
// the clock, or beyond the reserved time.
func (g *Snowflake) Next(ctx context.Context) (sqltypes.Snowflake, error) {
	is := g.issuer
	if c := is.cursor.Load(); is.inTick(c) {
		if position, count := c.take(1); count > 0 {
			return is.format.key(position, c.node), nil
		}
	}
	r, err := is.takeOrWait(ctx, 1)
	if err != nil {
		return 0, err
	}
	return is.format.key(r.first, r.node), nil
}

// Fill sets every element of dst to a new key, in rising order.
func (g *Snowflake) Fill(ctx context.Context, dst []sqltypes.Snowflake) error {
	for len(dst) > 0 {
		r, err := g.issuer.take(ctx, int64(len(dst)))
		if err != nil {
			return err
		}
		g.issuer.format.keys(dst[:r.count], r.first, r.node)
		dst = dst[r.count:]
	}
	return nil
}

// Observe makes every later key larger than id, so that an effect sorts after
// its cause. The id is a key from another process with the same layout.
//
// It returns a [*ClockError] for a key that is more than MaxLead ahead of the
// clock, or with a SQL server, beyond the horizon of the package comment.
// With lanes, which have no such order, it returns [errors.ErrUnsupported].
func (g *Snowflake) Observe(id sqltypes.Snowflake) error { return g.issuer.skipPast(id) }

// Node returns the current node. It changes when a lease is lost.
func (g *Snowflake) Node() int { return g.issuer.cursor.Load().node }

// Layout returns the layout of the generator's keys.
func (g *Snowflake) Layout() Layout { return g.issuer.format.Layout }

// Stats returns a snapshot. It does not talk to the registry.
func (g *Snowflake) Stats() Stats { return g.issuer.stats() }

// Health returns nil if a key can be issued, and otherwise the error that a
// caller would get. It suits a readiness probe: it does not wait, and it stays
// nil through an outage while reserved time remains.
func (g *Snowflake) Health() error { return g.issuer.health() }

// Close stops issuing, and then frees the node for the next process. If that
// fails, no harm is done: the node is offered again after one window. Later
// calls return nil.
func (g *Snowflake) Close() (err error) {
	g.closeOnce.Do(func() {
		lastUsed := g.issuer.close()
		err = g.renewer.close(lastUsed)
	})
	return err
}
