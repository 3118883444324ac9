package keys_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/lease/memstore"
	"github.com/keywright/keywright/sqltypes"
)

const fellBack, cameBack = "falling back to UUIDv7", "leased keys again"

// start128 returns a generator, by default on the rig's registry and clock.
func (r *rig) start128(c keys.Snowflake128Config) *keys.Snowflake128 {
	r.Helper()
	if c.Registry == nil {
		c.Registry = r
	}
	c.Now, c.Logger = r.now, slog.New(slog.NewTextHandler(r, nil))
	g, err := keys.NewSnowflake128(r.Context(), c)
	wantError(r, err, nil)
	r.Cleanup(func() { _ = g.Close() })
	return g
}

// next128 returns a key of the given version, which must come without a wait.
func (r *rig) next128(g *keys.Snowflake128, version byte) (id sqltypes.UUID) {
	r.Helper()
	var err error
	r.takes(0, func() { id, err = g.Next(r.Context()) })
	wantError(r, err, nil)
	wantEqual(r, "the version", id[6]>>4, version)
	return id
}

func decode128(tb testing.TB, id sqltypes.UUID) keys.Parts {
	tb.Helper()
	parts, ok := keys.DecodeSnowflake128(id)
	wantEqual(tb, "whether "+id.String()+" decodes", ok, true)
	return parts
}

func wantRisingUUIDs(tb testing.TB, ids ...sqltypes.UUID) {
	tb.Helper()
	for i := 1; i < len(ids); i++ {
		if ids[i].Compare(ids[i-1]) <= 0 {
			tb.Fatalf("key %d is %v, after %v", i, ids[i], ids[i-1])
		}
	}
}

func TestSnowflake128KeepsItsBits(t *testing.T) {
	made := time.Date(2022, 2, 22, 19, 22, 22, 0, time.UTC)
	for text, want := range map[string]keys.Parts{
		"017f22e2-79b0-8001-a600-0046b1d0c3f5": {Time: made, Node: 19, Sequence: 2},
		"017f22e2-79b0-8fff-bfff-ffffffffffff": {Time: made, Node: 65535, Sequence: 1<<20 - 1},
		"017f22e2-79b0-8000-a000-001fffffffff": {Time: made},
	} {
		wantEqual(t, text, decode128(t, sqltypes.MustParseUUID(text)), want)
	}
	for _, other := range []sqltypes.UUID{
		{}, keys.NewUUIDv7(), keys.NewUUIDv4(),
		sqltypes.MustParseUUID("017f22e2-79b0-8001-e600-0046b1d0c3f5"), sqltypes.MustParseUUID("017f22e2-79b0-8001-8600-0046b1d0c3f5"),
	} {
		_, ok := keys.DecodeSnowflake128(other)
		wantEqual(t, "whether "+other.String()+" decodes", ok, false)
	}
	withRig(t, 1, func(r *rig) {
		for _, node := range []int{0, 15, 16, 0xa5c3, 65535} {
			g := r.start128(keys.Snowflake128Config{Registry: keys.Static(node)})
			for sequence := range 3 {
				wantEqual(r, "the key", decode128(r, r.next128(g, 8)), keys.Parts{Time: r.now().UTC(), Node: node, Sequence: sequence})
			}
		}
	})
}

func TestSnowflake128CarriesAFullSequenceIntoTheNextMillisecond(t *testing.T) {
	withRig(t, 1, func(r *rig) {
		g, ids := r.start128(keys.Snowflake128Config{}), make([]sqltypes.UUID, 1<<20+1)
		r.takes(0, func() { wantError(r, g.Fill(r.Context(), ids), nil) })
		wantRisingUUIDs(r, ids...)
		wantEqual(r, "the last key", decode128(r, ids[1<<20]), keys.Parts{Time: r.now().Add(time.Millisecond).UTC()})
		wantEqual(r, "Issued", g.Stats().Issued, uint64(len(ids)))
	})
}

func TestSnowflake128RestartsAboveItsLastKey(t *testing.T) {
	withRig(t, 1, func(r *rig) {
		g := r.start128(keys.Snowflake128Config{})
		before := decode128(r, r.next128(g, 8))
		wantError(r, g.Close(), nil)
		r.step(-500 * time.Millisecond)
		after := decode128(r, r.next128(r.start128(keys.Snowflake128Config{}), 8))
		wantEqual(r, "the key after the restart", after, keys.Parts{Time: before.Time.Add(time.Millisecond)})
	})
}

// Both registries hand out node 0, so only the random bits tell the keys apart.
func TestSnowflake128DiffersBetweenRegistries(t *testing.T) {
	withRig(t, 1, func(r *rig) {
		other, err := lease.New(new(memstore.Store), lease.Config{Pick: pickFirst})
		wantError(r, err, nil)
		a, b := r.next128(r.start128(keys.Snowflake128Config{}), 8), r.next128(r.start128(keys.Snowflake128Config{Registry: other}), 8)
		wantEqual(r, "the fields", decode128(r, a), decode128(r, b))
		wantEqual(r, "whether the keys are equal", a == b, false)
	})
}

func TestANamespaceServesOneWidth(t *testing.T) {
	withRig(t, 2, func(r *rig) {
		r.start(keys.SnowflakeConfig{})
		for _, fallback := range []bool{false, true} {
			_, err := keys.NewSnowflake128(r.Context(), keys.Snowflake128Config{Registry: r, Fallback: fallback})
			wantError(r, err, keys.ErrLayoutMismatch)
			wantEqual(r, "whether the error advises", strings.Contains(err.Error(), "a namespace of their own"), true)
		}
	})
	withRig(t, 2, func(r *rig) {
		r.start128(keys.Snowflake128Config{})
		_, err := keys.NewSnowflake(r.Context(), keys.SnowflakeConfig{Registry: r})
		wantError(r, err, keys.ErrLayoutMismatch)
		// Registries store this text, so it may never change.
		wantEqual(r, "whether the error has the layout", strings.Contains(err.Error(), "epoch=1970-01-01T00:00:00Z,tick=1ms,bits=43/16/0"), true)
	})
}

func TestFallbackHidesNoBadConfig(t *testing.T) {
	for phrase, c := range map[string]keys.Snowflake128Config{
		"Snowflake128Config.Registry is nil": {},
		"nodes 0 to 65535":                   {Registry: keys.Static(65536)},
		"Window is -1s":                      {Registry: keys.Static(0), Window: -time.Second},
	} {
		for _, c.Fallback = range []bool{false, true} {
			if _, err := keys.NewSnowflake128(t.Context(), c); err == nil || !strings.Contains(err.Error(), phrase) {
				t.Errorf("got %v, want %q", err, phrase)
			}
		}
	}
}

func TestSnowflake128FailsWithoutFallback(t *testing.T) {
	withRig(t, 1, func(r *rig) {
		g := r.start128(keys.Snowflake128Config{})
		r.down.Store(true)
		_, err := keys.NewSnowflake128(r.Context(), keys.Snowflake128Config{Registry: r})
		wantError(r, err, errCutOff)
		time.Sleep(2 * time.Minute)
		r.takes(2*time.Second, func() { _, err = g.Next(r.Context()) })
		wantError(r, err, keys.ErrUnavailable)
		wantError(r, g.Health(), keys.ErrUnavailable)
	})
}

func TestFallbackBridgesEachOutage(t *testing.T) {
	withRig(t, 1, func(r *rig) {
		g := r.start128(keys.Snowflake128Config{Fallback: true, Window: 30 * time.Millisecond})
		var ids []sqltypes.UUID
		for outage := 1; outage <= 2; outage++ {
			for _, down := range []bool{true, false} {
				r.down.Store(down)
				for range 400 {
					batch := make([]sqltypes.UUID, 2)
					r.takes(0, func() { wantError(r, g.Fill(r.Context(), batch), nil) })
					first, last := keys.Snowflake128Range(r.now(), r.now().Add(1))
					wantRisingUUIDs(r, first, batch[0], batch[1], last)
					ids = append(ids, batch...)
					time.Sleep(251 * time.Microsecond)
				}
				wantError(r, g.Health(), nil)
				wantEqual(r, "whether the lease is unhealthy", errors.Is(g.Stats().LeaseHealth, errCutOff), down)
			}
			wantEqual(r, "the lines logged", [2]int{r.logged(fellBack), r.logged(cameBack)}, [2]int{outage, outage})
		}
		wantRisingUUIDs(r, ids...)
		leased := slices.DeleteFunc(slices.Clone(ids), func(id sqltypes.UUID) bool { return id[6]>>4 == 7 })
		wantEqual(r, "Issued", g.Stats().Issued, uint64(len(leased)))
		wantEqual(r, "FallbackKeys", g.Stats().FallbackKeys, uint64(len(ids)-len(leased)))
	})
}

func TestFallbackStartsWithoutTheRegistry(t *testing.T) {
	withRig(t, 1, func(r *rig) {
		r.down.Store(true)
		var g *keys.Snowflake128
		r.takes(0, func() { g = r.start128(keys.Snowflake128Config{Fallback: true}) })
		before := r.next128(g, 7)
		time.Sleep(time.Minute)
		s := g.Stats()
		wantError(r, s.LeaseHealth, errCutOff)
		wantEqual(r, "the node", s.Node, -1)
		wantEqual(r, "RegistryErrors", s.RegistryErrors, uint64(r.requests.Load()))
		wantEqual(r, "whether it tries about once a second", 60 < s.RegistryErrors && s.RegistryErrors < 70, true)
		wantEqual(r, "the lines with the cause", r.logged("cut off"), 1)

		r.down.Store(false)
		time.Sleep(time.Second)
		wantRisingUUIDs(r, before, r.next128(g, 8))
		wantError(r, g.Close(), nil)
		r.next128(r.start128(keys.Snowflake128Config{}), 8) // the only node is free again
	})
}

// silent never answers.
type silent struct{ keys.Registry }

func (silent) Acquire(ctx context.Context, _ keys.Claim) (keys.Lease, error) {
	<-ctx.Done()
	return keys.Lease{}, ctx.Err()
}

func TestFallbackEndsWithClose(t *testing.T) {
	withRig(t, 1, func(r *rig) {
		var unleased *keys.Snowflake128
		r.takes(2*time.Second, func() { unleased = r.start128(keys.Snowflake128Config{Registry: silent{}, Fallback: true}) })
		r.next128(unleased, 7)
		for _, g := range []*keys.Snowflake128{unleased, r.start128(keys.Snowflake128Config{Fallback: true})} {
			r.takes(0, func() { wantError(r, errors.Join(g.Close(), g.Close()), nil) })
			_, err := g.Next(r.Context())
			wantError(r, err, keys.ErrClosed)
			wantError(r, g.Health(), keys.ErrClosed)
			wantError(r, g.Stats().LeaseHealth, keys.ErrClosed)
		}
	})
}

func TestFallbackFollowsTheClock(t *testing.T) {
	withRig(t, 1, func(r *rig) {
		g := r.start128(keys.Snowflake128Config{Fallback: true})
		leased := []sqltypes.UUID{r.next128(g, 8)}
		for _, jump := range []time.Duration{365 * 24 * time.Hour, -time.Hour} {
			r.step(jump)
			made, _ := r.next128(g, 7).Time()
			wantEqual(r, "the fallback key's time", made, r.now().UTC())
			r.step(-jump)
			leased = append(leased, r.next128(g, 8))
		}
		r.step(-500 * time.Millisecond) // within MaxLead
		wantRisingUUIDs(r, append(leased, r.next128(g, 8))...)
	})
}

func TestSnowflake128ServesManyCallersThroughAnOutage(t *testing.T) {
	withRig(t, 1, func(r *rig) {
		g := r.start128(keys.Snowflake128Config{Fallback: true, Window: 30 * time.Millisecond})
		r.down.Store(true)
		time.AfterFunc(60*time.Millisecond, func() { r.down.Store(false) })
		var callers sync.WaitGroup
		var made [8][]sqltypes.UUID
		for i := range made {
			callers.Go(func() {
				for n := range 2000 {
					id, err := g.Next(r.Context())
					if err != nil {
						r.Error(err)
					}
					if made[i] = append(made[i], id); n%20 == 0 {
						time.Sleep(time.Millisecond)
					}
				}
			})
		}
		callers.Wait()
		for _, ids := range made {
			wantRisingUUIDs(r, ids...)
		}
		wantRisingUUIDs(r, slices.SortedFunc(slices.Values(slices.Concat(made[:]...)), sqltypes.UUID.Compare)...)
		wantEqual(r, "the lines logged", [2]int{r.logged(fellBack), r.logged(cameBack)}, [2]int{1, 1})
	})
}

func TestSnowflake128DoesNotAllocate(t *testing.T) {
	for _, fallback := range []bool{false, true} {
		g, err := keys.NewSnowflake128(t.Context(), keys.Snowflake128Config{Registry: keys.Static(1), Fallback: fallback})
		wantError(t, err, nil)
		wantEqual(t, "the allocations of a key", testing.AllocsPerRun(1000, func() { _, _ = g.Next(t.Context()) }), 0)
		wantError(t, g.Close(), nil)
	}
}
