package lease_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/lease/memstore"
)

const reach = 61 * time.Second // of the default Window and MaxLead

// withNodes runs a test on a simulated clock, with a registry of so many nodes.
func withNodes(t *testing.T, count int, test func(*testing.T, *memstore.Server, *lease.Registry)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)))
		server := memstore.NewServer()
		registry, err := lease.New(server, lease.Config{Nodes: keys.NodeRange{Count: count}})
		if err != nil {
			t.Fatal(err)
		}
		test(t, server, registry)
	})
}

// claimAhead is a default generator's claim, by a clock that is so far ahead.
func claimAhead(ahead time.Duration) keys.Claim {
	now := time.Now().Add(ahead)
	return keys.Claim{Now: now, Until: now.Add(time.Minute), Window: time.Minute, MaxLead: time.Second, MayShorten: true}
}

func acquire(t *testing.T, r *lease.Registry, c keys.Claim, want error) keys.Lease {
	t.Helper()
	l, err := r.Acquire(t.Context(), c)
	if !errors.Is(err, want) {
		t.Fatalf("got %+v and %v, want %v", l, err, want)
	}
	return l
}

func wantIn(t *testing.T, what string, got time.Time, want time.Duration) {
	t.Helper()
	if time.Until(got) != want {
		t.Errorf("%s is in %v, want %v", what, time.Until(got), want)
	}
}

func TestNoCeilingPassesTheHorizon(t *testing.T) {
	withNodes(t, 4, func(t *testing.T, _ *memstore.Server, r *lease.Registry) {
		l := acquire(t, r, claimAhead(30*time.Second), nil)
		wantIn(t, "the first ceiling", l.Ceiling, reach)
		time.Sleep(time.Second)
		l, _ = r.Extend(t.Context(), l, claimAhead(30*time.Second))
		wantIn(t, "the second", l.Ceiling, reach)
	})
	withNodes(t, 1, func(t *testing.T, _ *memstore.Server, r *lease.Registry) {
		c := claimAhead(30 * time.Second)
		c.Window = 5 * time.Second // all of which is beyond the horizon
		acquire(t, r, c, keys.ErrClockSkew)
	})
}

func TestAFenceCountsFromWhenTheChangeIsNoticed(t *testing.T) {
	for _, machine := range []string{"first", "second"} {
		withNodes(t, 1, func(t *testing.T, server *memstore.Server, r *lease.Registry) {
			server.Start(machine)
			time.Sleep(time.Hour)
			wantIn(t, "the floor on the "+machine, acquire(t, r, claimAhead(0), nil).Floor, reach+time.Second)
		})
	}
}

func TestAFenceCoversTheLongestWindow(t *testing.T) {
	withNodes(t, 2, func(t *testing.T, server *memstore.Server, r *lease.Registry) {
		long := claimAhead(0)
		long.Window = time.Hour
		acquire(t, r, long, nil)
		server.Start("second")
		acquire(t, r, claimAhead(0), nil)
		time.Sleep(time.Minute)
		server.Start("third")
		wantIn(t, "the floor", acquire(t, r, claimAhead(0), nil).Floor, time.Hour+2*time.Second)
	})
}

func TestAServerWithAWrongClockDoesNotDateTheChange(t *testing.T) {
	withNodes(t, 1, func(t *testing.T, server *memstore.Server, r *lease.Registry) {
		server.Start("second")
		server.SetClock(-time.Hour)
		acquire(t, r, claimAhead(0), keys.ErrClockSkew)
		time.Sleep(time.Hour)
		server.SetClock(0)
		wantIn(t, "the floor", acquire(t, r, claimAhead(0), nil).Floor, reach+time.Second)
	})
}

func TestAChangeDatedInTheFutureIsDatedAgain(t *testing.T) {
	withNodes(t, 2, func(t *testing.T, server *memstore.Server, r *lease.Registry) {
		const year = 365 * 24 * time.Hour
		server.Start("second")
		server.SetClock(year)
		acquire(t, r, claimAhead(year), nil)
		server.SetClock(0)
		wantIn(t, "the floor", acquire(t, r, claimAhead(0), nil).Floor, reach+time.Second)
	})
}

func TestANewServerThatIsBehindLowersNoFence(t *testing.T) {
	withNodes(t, 1, func(t *testing.T, server *memstore.Server, r *lease.Registry) {
		expired := acquire(t, r, claimAhead(0), nil)
		time.Sleep(70 * time.Second)
		restore := server.Backup()
		lost := acquire(t, r, claimAhead(0), nil)
		restore()
		server.Start("second")
		server.SetClock(-30 * time.Second)

		l, err := r.Extend(t.Context(), expired, claimAhead(0))
		if err != nil || !l.Floor.After(lost.Ceiling) {
			t.Errorf("the lease whose node was given away up to %v is now %+v, %v", lost.Ceiling, l, err)
		}
	})
}
