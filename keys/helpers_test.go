package keys_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/lease/memstore"
	"github.com/keywright/keywright/sqltypes"
)

// A rig is a wall clock that can be set, and a registry that can be cut off. It
// lives in a synctest bubble, where waiting is exact and costs nothing, and
// where a goroutine that outlives Close fails the test.
type rig struct {
	*testing.T
	keys.Registry
	offset   atomic.Int64
	reads    atomic.Int64 // of the clock
	requests atomic.Int64
	down     atomic.Bool

	logMu sync.Mutex
	log   strings.Builder
}

// pickFirst makes a registry hand out its nodes from the lowest.
func pickFirst(int) int { return 0 }

var errCutOff = errors.New("cut off")

func withRig(t *testing.T, nodes int, f func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)))
		registry, err := lease.New(new(memstore.Store), lease.Config{Nodes: keys.NodeRange{Count: nodes}, Pick: pickFirst})
		if err != nil {
			t.Fatal(err)
		}
		f(&rig{T: t, Registry: registry})
	})
}

func (r *rig) now() time.Time {
	r.reads.Add(1)
	return time.Now().Add(time.Duration(r.offset.Load()))
}

// step moves the wall clock, once the tick in which it was last read is over.
func (r *rig) step(d time.Duration) {
	time.Sleep(time.Millisecond)
	r.offset.Add(int64(d - time.Millisecond))
}

func (r *rig) reach() error {
	if r.requests.Add(1); r.down.Load() {
		return errCutOff
	}
	return nil
}

func (r *rig) Acquire(ctx context.Context, c keys.Claim) (keys.Lease, error) {
	if err := r.reach(); err != nil {
		return keys.Lease{}, err
	}
	return r.Registry.Acquire(ctx, c)
}

func (r *rig) Extend(ctx context.Context, l keys.Lease, c keys.Claim) (keys.Lease, error) {
	if err := r.reach(); err != nil {
		return keys.Lease{}, err
	}
	return r.Registry.Extend(ctx, l, c)
}

func (r *rig) Release(ctx context.Context, l keys.Lease, used time.Time) error {
	if err := r.reach(); err != nil {
		return err
	}
	return r.Registry.Release(ctx, l, used)
}

func (r *rig) Write(p []byte) (int, error) {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	return r.log.Write(p)
}

func (r *rig) logged(text string) int {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	return strings.Count(r.log.String(), text)
}

// start returns a generator, by default on the rig's registry and clock.
func (r *rig) start(c keys.SnowflakeConfig) *keys.Snowflake {
	r.Helper()
	if c.Registry == nil {
		c.Registry = r
	}
	if c.Now == nil {
		c.Now = r.now
	}
	c.Logger = slog.New(slog.NewTextHandler(r, nil))
	g, err := keys.NewSnowflake(r.Context(), c)
	wantError(r, err, nil)
	r.Cleanup(func() { _ = g.Close() })
	return g
}

func (r *rig) next(g *keys.Snowflake) sqltypes.Snowflake {
	r.Helper()
	id, err := g.Next(r.Context())
	wantError(r, err, nil)
	return id
}

func (r *rig) fill(g *keys.Snowflake, n int) []sqltypes.Snowflake {
	r.Helper()
	ids := make([]sqltypes.Snowflake, n)
	wantError(r, g.Fill(r.Context(), ids), nil)
	return ids
}

// takes checks how much simulated time f uses.
func (r *rig) takes(want time.Duration, f func()) {
	r.Helper()
	start := time.Now()
	f()
	wantEqual(r, "the wait", time.Since(start), want)
}

// fails checks Next's error, and how long it takes to come.
func (r *rig) fails(ctx context.Context, g *keys.Snowflake, after time.Duration, want ...error) (err error) {
	r.Helper()
	r.takes(after, func() { _, err = g.Next(ctx) })
	for _, want := range want {
		wantError(r, err, want)
	}
	return err
}

func wantError(tb testing.TB, err, want error) {
	tb.Helper()
	if !errors.Is(err, want) {
		tb.Fatalf("got the error %v, want %v", err, want)
	}
}

func wantEqual[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func wantRising(tb testing.TB, ids ...sqltypes.Snowflake) {
	tb.Helper()
	for i := 1; i < len(ids); i++ {
		if ids[i] <= ids[i-1] {
			tb.Fatalf("key %d is %d, after %d", i, ids[i], ids[i-1])
		}
	}
}

func timeOf(id sqltypes.Snowflake) time.Time { return keys.Layout{}.Decode(id).Time }

func preset(tb testing.TB, name string) keys.Layout {
	tb.Helper()
	l, err := keys.ParseLayout(name)
	wantError(tb, err, nil)
	return l
}

// narrow has four keys in a millisecond, so that a test soon runs into the lead.
var narrow = keys.Layout{Epoch: time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), Tick: time.Millisecond, TimeBits: 41, NodeBits: 4, SequenceBits: 2}
