package keys_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

func TestSmallStepBackGoesOnBySequence(t *testing.T) {
	for _, registry := range []keys.Registry{nil, keys.Static(1)} {
		withRig(t, 0, func(r *rig) {
			g := r.start(keys.SnowflakeConfig{Registry: registry})
			first := r.next(g)
			for i, step := range []time.Duration{-time.Millisecond, time.Millisecond, -time.Second} { // the last is a leap second
				r.step(step)
				r.takes(0, func() { wantEqual(r, "the key", r.next(g), first+sqltypes.Snowflake(i+1)) })
			}
			wantEqual(r, "the steps", g.Stats().ClockSteps, 2)
		})
	}
}

func TestStepBackBeyondTheLeadIsWaitedOut(t *testing.T) {
	for lead, wait := range map[time.Duration]time.Duration{0: 500 * time.Millisecond, -1: 1500 * time.Millisecond} {
		withRig(t, 0, func(r *rig) {
			g := r.start(keys.SnowflakeConfig{MaxLead: lead})
			first := r.next(g)
			r.step(-1500 * time.Millisecond)
			wantError(r, g.Health(), nil)
			r.takes(wait, func() { wantRising(r, first, r.next(g)) })
			stats := g.Stats()
			wantEqual(r, "the sleeps", stats.Waits, 1)
			wantEqual(r, "the time asleep", stats.WaitTime, wait)
		})
	}
}

func TestLargeStepBackFailsAtOnceAndRecovers(t *testing.T) {
	for _, registry := range []keys.Registry{nil, keys.Static(1)} {
		withRig(t, 0, func(r *rig) {
			g := r.start(keys.SnowflakeConfig{Registry: registry})
			first := r.next(g)
			r.step(-8 * time.Hour)
			var clockErr *keys.ClockError
			if !errors.As(r.fails(r.Context(), g, 0, keys.ErrClockBehind), &clockErr) || clockErr.Behind != 8*time.Hour {
				r.Fatalf("got %v, want to be 8h behind", clockErr)
			}
			wantError(r, g.Health(), keys.ErrClockBehind)
			time.Sleep(10 * time.Minute) // the lease runs out meanwhile
			r.step(8 * time.Hour)
			wantRising(r, first, r.next(g))
			wantError(r, g.Health(), nil)
		})
	}
}

func TestAWaitingCallerHoldsUpNobody(t *testing.T) {
	withRig(t, 0, func(r *rig) {
		g := r.start(keys.SnowflakeConfig{})
		r.next(g)
		r.step(-2 * time.Second)
		var wg sync.WaitGroup
		wg.Go(func() {
			if _, err := g.Next(r.Context()); !errors.Is(err, keys.ErrClosed) {
				r.Errorf("the patient caller got %v", err)
			}
		})
		ctx, cancel := context.WithTimeout(r.Context(), 50*time.Millisecond)
		defer cancel()
		_ = r.fails(ctx, g, 50*time.Millisecond, context.DeadlineExceeded, keys.ErrClockBehind)
		r.takes(0, func() {
			wantError(r, g.Close(), nil)
			wg.Wait()
		})
	})
}

func TestFrozenClockEndsInAnError(t *testing.T) {
	withRig(t, 0, func(r *rig) {
		frozen := time.Now()
		g := r.start(keys.SnowflakeConfig{Layout: narrow, Now: func() time.Time { return frozen }})
		wantRising(r, r.fill(g, 4*1001)...)
		_ = r.fails(r.Context(), g, 2001*time.Millisecond, keys.ErrClockBehind)
	})
}

func TestFreshNodeCarriesOn(t *testing.T) {
	withRig(t, 2, func(r *rig) {
		g := r.start(keys.SnowflakeConfig{FreshNode: true})
		first := r.next(g)
		r.step(-20 * time.Second)
		r.takes(0, func() {
			wantEqual(r, "the next key", keys.Layout{}.Decode(r.next(g)), keys.Parts{Time: timeOf(first).Add(-20 * time.Second), Node: 1})
		})
		r.step(-20 * time.Second) // and now no node is behind the clock
		_ = r.fails(r.Context(), g, 2*time.Second, keys.ErrClockBehind, keys.ErrMarksAhead)
	})
}

func TestSuspendAndResumeRecovers(t *testing.T) {
	withRig(t, 0, func(r *rig) {
		g := r.start(keys.SnowflakeConfig{Window: 3 * time.Second})
		r.next(g)
		r.step(30 * time.Second) // past the ceiling, while no timer has run
		r.takes(0, func() { wantEqual(r, "the key's time", timeOf(r.next(g)), r.now().UTC()) })
		wantEqual(r, "the warnings", r.logged("differs from the registry's"), 1)
	})
}

func TestAGlimpseOfAWrongYearCostsNothing(t *testing.T) {
	const year = 365 * 24 * time.Hour
	withRig(t, 1, func(r *rig) {
		g := r.start(keys.SnowflakeConfig{})
		r.next(g)
		r.step(5 * year)
		_ = r.fails(r.Context(), g, 2*time.Second, keys.ErrUnavailable, keys.ErrClockSkew)
		r.step(-35 * year)
		_ = r.fails(r.Context(), g, 0, keys.ErrOutsideLayout)
		r.offset.Store(0)
		wantEqual(r, "the key's time", timeOf(r.next(g)), time.Now().UTC())
		wantError(r, g.Close(), nil)
		r.start(keys.SnowflakeConfig{}) // the one node is not blocked
	})
}

func TestLayoutEndsInAnError(t *testing.T) {
	for _, name := range []string{"default", "discord", "lanes"} {
		withRig(t, 0, func(r *rig) {
			layout := preset(r, name)
			time.Sleep(time.Until(layout.End().AddDate(-2, 0, 0)))
			early := r.start(keys.SnowflakeConfig{Registry: keys.Static(1023), Layout: layout})
			wantEqual(r, "the warnings", r.logged("less than a year"), 0)

			time.Sleep(time.Until(layout.End().Add(-2 * time.Millisecond)))
			r.next(early)
			wantEqual(r, "the warnings", r.logged("less than a year"), 1)
			g := r.start(keys.SnowflakeConfig{Layout: layout})
			wantRising(r, append([]sqltypes.Snowflake{0}, r.fill(g, 2*4096)...)...)
			_ = r.fails(r.Context(), g, 0, keys.ErrOutsideLayout)

			time.Sleep(time.Millisecond)
			wantEqual(r, "the last key", r.fill(early, 4096)[4095], 1<<63-1)
			time.Sleep(time.Millisecond)
			_ = r.fails(r.Context(), early, 0, keys.ErrOutsideLayout)
		})
	}
}

func TestNoKeyIsZero(t *testing.T) {
	withRig(t, 0, func(r *rig) {
		layout := narrow
		layout.Epoch = time.Now()
		wantEqual(r, "the first key", r.next(r.start(keys.SnowflakeConfig{Layout: layout})), 1)
	})
}

func TestStaticGainsNoLeadFromAGlimpseOfTheFuture(t *testing.T) {
	withRig(t, 0, func(r *rig) {
		g := r.start(keys.SnowflakeConfig{Registry: keys.Static(1), Layout: narrow})
		r.step(24 * time.Hour)
		wantError(r, g.Health(), nil)
		r.offset.Store(0)
		r.fill(g, 400)
		wantEqual(r, "the lead", g.Stats().Lead, 0)
	})
}
