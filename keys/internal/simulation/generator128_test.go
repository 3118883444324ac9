package simulation

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// layoutOf128 holds the time, the node and the sequence of a 128-bit key. The
// world compares keys in this form, because their random bits would hide a repeat.
func layoutOf128(epoch time.Time) keys.Layout {
	return keys.Layout{Epoch: epoch, Tick: time.Millisecond, TimeBits: 27, NodeBits: 16, SequenceBits: 20}
}

// A generator128 checks what only 128-bit keys promise, and leaves the rest to the world.
type generator128 struct {
	*keys.Snowflake128
	world   *world
	process *process
	config  keys.Snowflake128Config

	lastLeased  sqltypes.UUID
	latestClock time.Time // of those at which it was asked for keys
}

// starter128 returns a function that starts a generator like the config's. Half
// of them have Fallback.
func (w *world) starter128(p *process, c keys.SnowflakeConfig) func() (generator, error) {
	config := keys.Snowflake128Config{
		Registry: c.Registry, Fallback: w.chance(50), Window: c.Window, MaxWait: c.MaxWait, MaxLead: time.Second,
		Logger: slog.New(slog.DiscardHandler),
		// These keys count milliseconds. A clock that shows few of them makes a flaw collide soon.
		Now: func() time.Time { return c.Now().Truncate(tick) },
	}
	return func() (generator, error) {
		g, err := keys.NewSnowflake128(w.life, config)
		return &generator128{Snowflake128: g, world: w, process: p, config: config}, err
	}
}

func (g *generator128) issue(ctx context.Context, n int) (leased []sqltypes.Snowflake, _ error) {
	w, clock := g.world, g.config.Now()
	if clock.After(g.latestClock) {
		g.latestClock = clock
	}
	ids, err := nextOrFill(ctx, g.Snowflake128, n)
	if err != nil {
		if g.config.Fallback {
			w.find("refusal: process %d has Fallback, and returned %v", g.process.id, err)
		}
		return nil, err
	}
	for _, id := range ids {
		parts, isLeased := keys.DecodeSnowflake128(id)
		if !isLeased {
			g.checkFallback(id, clock)
			continue
		}
		short, err := w.layout.Encode(parts)
		switch {
		case err != nil, parts.Time.Before(clock), w.tally.failovers == 0 && parts.Time.After(clock.Add(g.config.MaxLead)):
			w.find("false time: process %d issued %+v at %v", g.process.id, parts, clock)
		case id.Compare(g.lastLeased) <= 0:
			w.find("disorder: process %d issued %v after %v", g.process.id, id, g.lastLeased)
		}
		leased, g.lastLeased = append(leased, short), id
	}
	return leased, nil
}

// checkFallback wants a UUIDv7 with the clock's time. After a step back it may keep an earlier reading.
func (g *generator128) checkFallback(id sqltypes.UUID, clock time.Time) {
	made, _ := id.Time()
	if !g.config.Fallback || id[6]>>4 != 7 || made.Before(clock) || made.After(g.latestClock) {
		g.world.find("false fallback: process %d issued %v, of %v, at %v", g.process.id, id, made, clock)
	}
	g.world.tally.fallbackKeys++
}

func (*generator128) Observe(sqltypes.Snowflake) error { return errors.ErrUnsupported }

func (g *generator128) losses() uint64 { return g.Stats().LeaseLosses }
