package keys_test

import (
	"context"
	"errors"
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

func TestKeysCarryTimeNodeAndSequence(t *testing.T) {
	for _, name := range []string{"default", "lanes", "sonyflake", "js53", "wide-10ms", "discord"} {
		withRig(t, 0, func(r *rig) {
			layout := preset(r, name)
			g := r.start(keys.SnowflakeConfig{Registry: keys.Static(21), Layout: layout})
			wantEqual(r, "the node", g.Node(), 21)
			for i, id := range append(r.fill(g, 3), r.next(g)) {
				wantEqual(r, name+"'s key", layout.Decode(id), keys.Parts{Time: time.Now().UTC(), Node: 21, Sequence: i})
			}
		})
	}
}

func TestFillGivesWhatNextWould(t *testing.T) {
	lanes, nodeLast := narrow, narrow
	lanes.LaneBits, nodeLast.NodeLast = 3, true
	for _, layout := range []keys.Layout{narrow, lanes, nodeLast} {
		var byNext, byFill []sqltypes.Snowflake
		withRig(t, 0, func(r *rig) {
			g := r.start(keys.SnowflakeConfig{Layout: layout})
			for range 210 {
				byNext = append(byNext, r.next(g))
			}
		})
		withRig(t, 0, func(r *rig) {
			g := r.start(keys.SnowflakeConfig{Layout: layout})
			for n := range 21 {
				byFill = append(byFill, r.fill(g, n)...)
			}
		})
		if !slices.Equal(byFill, byNext) {
			t.Errorf("%v: Fill gave %v, and Next %v", layout, byFill, byNext)
		}
	}
}

func TestConfigIsChecked(t *testing.T) {
	one := keys.Static(1)
	for want, config := range map[string]keys.SnowflakeConfig{
		"Registry is nil":         {},
		"node 1024 does not fit":  {Registry: keys.Static(1024)},
		"node -1 does not fit":    {Registry: keys.Static(-1)},
		"invalid layout":          {Registry: one, Layout: keys.Layout{TimeBits: 41}},
		"Window is -1s":           {Registry: one, Window: -time.Second},
		"Window is 60ns":          {Registry: one, Window: 60},
		"MaxWait is -1s":          {Registry: one, MaxWait: -time.Second},
		"MaxLead is 48h":          {Registry: one, MaxLead: 48 * time.Hour},
		"FreshNode needs":         {Registry: one, FreshNode: true},
		"2001-09-09T01:46:40Z is": {Registry: one, Now: func() time.Time { return time.Unix(1e9, 0) }},
	} {
		if _, err := keys.NewSnowflake(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}

func TestQuickRestartsOfAStaticNodeRepeatNothing(t *testing.T) {
	withRig(t, 0, func(r *rig) {
		var ids []sqltypes.Snowflake
		for range 1000 {
			g := r.start(keys.SnowflakeConfig{Registry: keys.Static(3), Layout: narrow})
			ids = append(ids, r.fill(g, 6)...) // more than a tick holds
			wantError(r, g.Close(), nil)
		}
		wantRising(r, ids...)
	})
}

func TestWallClockIsReadOnceATick(t *testing.T) {
	withRig(t, 0, func(r *rig) {
		g := r.start(keys.SnowflakeConfig{})
		r.reads.Store(0)
		for range 5 {
			for range 100 {
				r.next(g)
				r.fill(g, 10)
			}
			time.Sleep(time.Millisecond)
		}
		wantEqual(r, "the number of readings", r.reads.Load(), 5)
	})
}

func TestNothingIsAllocated(t *testing.T) {
	withRig(t, 0, func(r *rig) {
		g, ctx, ids := r.start(keys.SnowflakeConfig{}), r.Context(), make([]sqltypes.Snowflake, 1000)
		wantEqual(r, "the allocations", testing.AllocsPerRun(100, func() {
			time.Sleep(time.Millisecond) // so that the change of tick counts too
			_, _ = g.Next(ctx)
			_, _ = g.Next(ctx)
			_ = g.Fill(ctx, ids)
		}), 0)
	})
}

func TestBurstBorrowsTheLeadAndThenWaits(t *testing.T) {
	withRig(t, 0, func(r *rig) {
		g := r.start(keys.SnowflakeConfig{Layout: narrow})
		var ids []sqltypes.Snowflake
		r.takes(0, func() { ids = r.fill(g, 4*1001) })
		wantEqual(r, "the lead", g.Stats().Lead, time.Second)
		r.takes(time.Millisecond, func() { ids = append(ids, r.next(g)) })
		wantRising(r, ids...)
	})
}

func TestMerelyFastCallersNeverFail(t *testing.T) {
	for _, registry := range []keys.Registry{nil, keys.Static(1)} {
		withRig(t, 0, func(r *rig) {
			// The window is below the lead, and the work lasts far beyond MaxWait.
			g := r.start(keys.SnowflakeConfig{Registry: registry, Layout: narrow, Window: 50 * time.Millisecond, MaxLead: 100 * time.Millisecond, MaxWait: 5 * time.Millisecond})
			start := time.Now()
			var wg sync.WaitGroup
			for range 8 {
				wg.Go(func() {
					if err := g.Fill(r.Context(), make([]sqltypes.Snowflake, 500)); err != nil {
						r.Error(err)
					}
				})
			}
			wg.Wait()
			stats := g.Stats()
			wantEqual(r, "the count", stats.Issued, 4000)
			if took := time.Since(start); took > time.Second || stats.Waits > 8*1100 {
				r.Errorf("a second's worth of keys took %v and %d sleeps", took, stats.Waits)
			}
		})
	}
}

func TestObserveOrdersLaterKeys(t *testing.T) {
	for _, name := range []string{"default", "sonyflake"} {
		withRig(t, 0, func(r *rig) {
			layout := preset(r, name)
			r.start(keys.SnowflakeConfig{Layout: layout})
			g := r.start(keys.SnowflakeConfig{Layout: layout}) // node 1
			foreign := func(ahead time.Duration, node int) sqltypes.Snowflake {
				id, err := layout.Encode(keys.Parts{Time: time.Now().Add(ahead), Node: node, Sequence: 9})
				wantError(r, err, nil)
				return id
			}
			for node := range 3 {
				id := foreign(time.Duration(node+1)*100*time.Millisecond, node)
				wantError(r, g.Observe(id), nil)
				wantRising(r, id, r.next(g))
			}
			last := r.next(g)
			wantError(r, g.Observe(foreign(-time.Hour, 0)), nil)
			wantError(r, g.Observe(foreign(2*time.Second, 0)), keys.ErrClockBehind)
			wantError(r, g.Observe(-1), keys.ErrOutsideLayout)
			wantEqual(r, "the next sequence", layout.Decode(r.next(g)).Sequence, layout.Decode(last).Sequence+1)
			wantEqual(r, "the count", g.Stats().Issued, 5)
		})
	}
	withRig(t, 0, func(r *rig) {
		wantError(r, r.start(keys.SnowflakeConfig{Layout: preset(r, "lanes")}).Observe(1), errors.ErrUnsupported)
	})
}

func TestSequenceUseShowsTheBusiestRecentTick(t *testing.T) {
	withRig(t, 0, func(r *rig) {
		g := r.start(keys.SnowflakeConfig{})
		r.fill(g, 1024)
		wantEqual(r, "the use", g.Stats().SequenceUse, 0.25)
		time.Sleep(time.Second)
		r.next(g)
		wantEqual(r, "the use a second later", g.Stats().SequenceUse, 0.25)
		time.Sleep(2 * time.Minute)
		wantEqual(r, "the use when idle", g.Stats().SequenceUse, 0)
	})
}

// On real threads, generators replace each other on one node while callers race with Close.
func TestCloseRacesWithCallers(t *testing.T) {
	registry, err := lease.New(new(memstore.Store), lease.Config{Nodes: keys.NodeRange{Count: 1}})
	wantError(t, err, nil)
	var all []sqltypes.Snowflake
	for range 100 {
		g, err := keys.NewSnowflake(t.Context(), keys.SnowflakeConfig{Registry: registry, Layout: narrow, MaxLead: time.Hour})
		wantError(t, err, nil)
		var wg sync.WaitGroup
		got := make([][]sqltypes.Snowflake, 4)
		for i := range got {
			wg.Go(func() {
				for {
					id, err := g.Next(context.Background())
					if err != nil {
						if !errors.Is(err, keys.ErrClosed) {
							t.Error(err)
						}
						return
					}
					if got[i] = append(got[i], id); len(got[i]) == 500 {
						_ = g.Close()
					}
				}
			})
		}
		wg.Wait()
		round := slices.Sorted(slices.Values(slices.Concat(got...)))
		wantEqual(t, "the count", g.Stats().Issued, uint64(len(round)))
		all = append(all, round...)
	}
	wantRising(t, all...)
}
