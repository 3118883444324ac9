package lease

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/keywright/keywright/keys"
)

// A node whose holder ends without Close is out of use for the life of its
// lease. So while nodes are scarce, a lease begins short and grows at each renewal.
const (
	firstLifeShare = 30 // of the window
	shortestLife   = time.Second
	lifeGrowth     = 3
)

// An offer is a node that the caller may take, and the floor of its lease.
type offer struct {
	node  Node
	floor time.Time
}

// A search chooses the nodes to offer. It reads and writes nothing.
type search struct {
	view
	claim        keys.Claim
	nodes        keys.NodeRange
	records      map[int]Node // of the range
	start        int          // the node to try first
	now          time.Time    // the time that the caller's keys would carry
	highestFloor time.Time    // that the caller can use
}

// newSearch begins at the lowest node that was ever held, so that few records
// exist. In an unused range it begins anywhere, so that two registries which
// know nothing of each other seldom hand out the same nodes.
func newSearch(c keys.Claim, v view, nodes keys.NodeRange, config Config) search {
	s := search{view: v, claim: c, nodes: nodes, records: map[int]Node{}, now: firstUse(c, v.fence)}
	s.start = nodes.First + config.Pick(nodes.Count)
	for _, n := range v.snapshot.Nodes {
		if n.Number < nodes.First || n.Number-nodes.First >= nodes.Count {
			continue
		}
		if len(s.records) == 0 || n.Number < s.start {
			s.start = n.Number
		}
		s.records[n.Number] = n
	}
	s.highestFloor = s.now.Add(c.MaxLead)
	if config.WaitOut {
		s.highestFloor = s.highestFloor.Add(c.Window + time.Microsecond)
	}
	return s
}

// life returns how long the new lease is to live.
func (s search) life() time.Duration {
	held := 0
	for _, n := range s.records {
		if n.Held {
			held++
		}
	}
	window := s.claim.Window
	if !s.claim.MayShorten || held < s.nodes.Count-held {
		return window
	}
	return min(max(window/firstLifeShare, shortestLife), window)
}

// offers returns from 1 to limit nodes, or why there are none. It leaves out
// those to avoid while there are others.
func (s search) offers(limit int, avoid map[int]bool) ([]offer, error) {
	found := s.scan(limit + len(avoid))
	offers := found.ready
	if len(offers) == 0 {
		offers = found.usable
	}
	if others := slices.DeleteFunc(slices.Clone(offers), func(o offer) bool { return avoid[o.node.Number] }); len(others) > 0 {
		offers = others
	}
	switch {
	case len(offers) > 0:
		return offers[:min(len(offers), limit)], nil
	case found.lowestFloor.IsZero():
		return nil, s.allHeld()
	}
	return nil, fmt.Errorf("%w: the nearest is %v ahead of the clock; check the clock, and then wait or run 'keywright nodes repair'",
		keys.ErrMarksAhead, found.lowestFloor.Sub(s.claim.Now).Round(time.Millisecond))
}

// inOrder yields the range's nodes from the start, and wraps round. A range can
// be huge, and nodes without a record are all alike. So it stops once it must
// have yielded limit of those.
func (s search) inOrder(limit int) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i := range min(s.nodes.Count, len(s.records)+limit) {
			number := s.nodes.First + (s.start-s.nodes.First+i)%s.nodes.Count
			n := s.records[number]
			n.Number = number
			if !yield(n) {
				return
			}
		}
	}
}

// findings sorts free nodes by how soon the caller could use them.
type findings struct {
	ready       []offer   // at once, with the whole lead left for bursts
	usable      []offer   // by running ahead of the clock, or after a short wait
	lowestFloor time.Time // of the others
}

// scan looks for up to limit ready nodes.
func (s search) scan(limit int) (f findings) {
	floor := later(s.fence.At, s.header.Floor)
	for n := range s.inOrder(limit) {
		o := offer{node: n, floor: later(n.Mark, floor)}
		switch {
		case n.Held:
		case s.isReady(o.floor):
			f.ready = append(f.ready, o)
		case !o.floor.After(s.highestFloor):
			if len(f.usable) < limit {
				f.usable = append(f.usable, o)
			}
		case f.lowestFloor.IsZero() || o.floor.Before(f.lowestFloor):
			f.lowestFloor = o.floor
		}
		if len(f.ready) == limit {
			break
		}
	}
	return f
}

// isReady reports whether the keys have passed the floor, and the tick after the
// floor's can be used at once. With long ticks, that tick may be seconds away.
func (s search) isReady(floor time.Time) bool {
	lead, layout := s.claim.MaxLead, s.claim.Layout
	if floor.After(s.now) {
		return false
	}
	if layout.Tick <= lead || floor.Before(layout.Epoch) {
		return true
	}
	nextTick := floor.Add(layout.Tick - floor.Sub(layout.Epoch)%layout.Tick)
	return !nextTick.After(s.now.Add(lead))
}

func (s search) allHeld() error {
	first, last := s.nodes.First, s.nodes.First+s.nodes.Count-1
	if first == last {
		return fmt.Errorf("%w: node %d is held by %s; if that has crashed, the node is free after its window",
			keys.ErrNodesHeld, first, cmp.Or(s.records[first].Holder, "another process"))
	}
	return fmt.Errorf("%w: nodes %d to %d are leased to processes that are running, or that ended without Close less than a window ago; "+
		"call Close before a process ends, retry, or use more nodes ('keywright nodes' lists them)", keys.ErrNodesHeld, first, last)
}
