package lease_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/failover"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/lease/memstore"
)

// A movingStore can change its server, and set that server's clock.
type movingStore struct {
	memstore.Store
	server string
	ahead  time.Duration
	record failover.Record
}

func (s *movingStore) Nodes(ctx context.Context, first, last int) (lease.Snapshot, error) {
	snapshot, err := s.Store.Nodes(ctx, first, last)
	snapshot.Now = snapshot.Now.Add(s.ahead)
	return snapshot, err
}

func (s *movingStore) Status(context.Context) (failover.Status, error) {
	now := time.Now().Add(s.ahead)
	return failover.Status{Record: s.record, Current: engine.Incarnation{ID: s.server, Now: now}, RecordedEnd: now}, nil
}

func (s *movingStore) SwapRecord(_ context.Context, _, next failover.Record) (bool, error) {
	s.record = next
	return true, nil
}

// withNodes runs a test on a simulated clock, with a registry of so many nodes.
func withNodes(t *testing.T, count int, test func(*testing.T, *movingStore, *lease.Registry)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)))
		store := &movingStore{server: "first", record: failover.Record{Incarnation: "first"}}
		registry, err := lease.New(store, lease.Config{Nodes: keys.NodeRange{Count: count}})
		if err != nil {
			t.Fatal(err)
		}
		test(t, store, registry)
	})
}

// claimAhead asks for a minute, by a clock that is so far ahead.
func claimAhead(ahead time.Duration) keys.Claim {
	now := time.Now().Add(ahead)
	return keys.Claim{Now: now, Until: now.Add(time.Minute), Window: time.Minute}
}

func acquire(t *testing.T, r *lease.Registry, want error) keys.Lease {
	t.Helper()
	l, err := r.Acquire(t.Context(), claimAhead(0))
	if !errors.Is(err, want) {
		t.Fatalf("got %+v and %v, want %v", l, err, want)
	}
	return l
}

func TestAServerWithAWrongClockDoesNotDateTheChange(t *testing.T) {
	withNodes(t, 1, func(t *testing.T, store *movingStore, r *lease.Registry) {
		store.server, store.ahead = "second", -time.Hour
		acquire(t, r, keys.ErrClockSkew)
		store.ahead = 0
		acquire(t, r, keys.ErrMarksAhead)
	})
}

func TestAChangeDatedInTheFutureIsDatedAgain(t *testing.T) {
	withNodes(t, 1, func(t *testing.T, store *movingStore, r *lease.Registry) {
		const year = 365 * 24 * time.Hour
		store.server, store.ahead = "second", year
		if _, err := r.Acquire(t.Context(), claimAhead(year)); !errors.Is(err, keys.ErrMarksAhead) {
			t.Fatal(err)
		}
		store.ahead = 0
		acquire(t, r, keys.ErrMarksAhead)
		time.Sleep(62 * time.Second)
		acquire(t, r, nil)
	})
}

func TestANewServerThatIsBehindShortensNoGuard(t *testing.T) {
	withNodes(t, 1, func(t *testing.T, store *movingStore, r *lease.Registry) {
		expired := acquire(t, r, nil)
		time.Sleep(70 * time.Second)
		restore := store.Backup()
		lost := acquire(t, r, nil)
		restore()
		store.server, store.ahead = "second", -30*time.Second

		if _, err := r.Extend(t.Context(), expired, claimAhead(0)); !errors.Is(err, keys.ErrLeaseLost) {
			t.Errorf("renewing the lease whose node was given away: %v", err)
		}
		time.Sleep(time.Until(lost.Ceiling) - time.Second)
		acquire(t, r, keys.ErrMarksAhead)
	})
}

func TestASpareNodeComesBackAfterItsHolderCrashed(t *testing.T) {
	withNodes(t, 25, func(t *testing.T, store *movingStore, r *lease.Registry) {
		for _, server := range []string{"second", "third"} {
			store.server = server
			if l := acquire(t, r, nil); l.Node != 24 {
				t.Fatalf("on the %s server got node %d, want the only spare one", server, l.Node)
			}
			time.Sleep(90 * time.Second)
			acquire(t, r, nil) // the guard is still on, so this frees nothing
			snapshot, _ := store.Nodes(t.Context(), 24, 24)
			for _, n := range snapshot.Nodes {
				if n.Number == 24 && n.Token == "" {
					t.Error("the spare node was freed while a lost renewal may be in use")
				}
			}
			time.Sleep(time.Hour)
			acquire(t, r, nil)
		}
	})
}
