package lease_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/lease/memstore"
)

type withNeighbours struct {
	memstore.Store
	nodes map[int]bool
}

func (s *withNeighbours) NeighboursNodes(context.Context) (map[int]bool, error) { return s.nodes, nil }

func TestNeighboursNodesComeLast(t *testing.T) {
	store := &withNeighbours{nodes: map[int]bool{0: true, 2: true}}
	r, _ := lease.New(store, lease.Config{Nodes: keys.NodeRange{Count: 4}, Pick: func(int) int { return 0 }})
	var got []int
	for range 4 {
		got = append(got, acquire(t, r, claimAhead(0), nil).Node)
	}
	if want := []int{1, 3, 2, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestARegistryBeginsAnywhereAndStaysThere(t *testing.T) {
	firsts := map[int]bool{}
	for range 50 {
		r, _ := lease.New(new(memstore.Store), lease.Config{Nodes: keys.NodeRange{First: 24}})
		first := acquire(t, r, claimAhead(0), nil)
		if err := r.Release(t.Context(), first, time.Time{}); err != nil {
			t.Fatal(err)
		}
		if again := acquire(t, r, claimAhead(0), nil); first.Node < 24 || again.Node != first.Node {
			t.Fatalf("got node %d, and then %d", first.Node, again.Node)
		}
		firsts[first.Node] = true
	}
	if len(firsts) < 25 {
		t.Errorf("50 registries began at only %d nodes", len(firsts))
	}
}

// Leases of a whole window would allow one start in a window for each node.
func TestProcessesThatNeverCloseCanStartTenTimesInAWindowForEachNode(t *testing.T) {
	const nodes = 32
	withNodes(t, nodes, func(t *testing.T, server *memstore.Server, r *lease.Registry) {
		for i := range 6 * 10 * nodes {
			if i == 2*10*nodes {
				server.Start("second")
			}
			acquire(t, r, claimAhead(0), nil)
			time.Sleep(time.Minute / (10 * nodes))
		}
		var err error
		for err == nil {
			_, err = r.Acquire(t.Context(), claimAhead(0))
		}
		if !strings.Contains(err.Error(), "ended without Close") {
			t.Errorf("the error is %v", err)
		}
	})
}

func TestAShortLeaseGrowsToTheWindow(t *testing.T) {
	withNodes(t, 2, func(t *testing.T, _ *memstore.Server, r *lease.Registry) {
		wantIn(t, "the ceiling while nodes are plenty", acquire(t, r, claimAhead(0), nil).Ceiling, time.Minute)
		l := acquire(t, r, claimAhead(0), nil)
		for _, seconds := range []time.Duration{2, 6, 18, 54, 60, 60} {
			wantIn(t, "the ceiling", l.Ceiling, seconds*time.Second)
			l, _ = r.Extend(t.Context(), l, claimAhead(0))
		}
	})
}
