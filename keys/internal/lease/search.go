package lease

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"github.com/keywright/keywright/keys"
)

// A range has ordinary nodes, and above them spare ones for the time after a
// change of server (see failover.go). The spare nodes are the upper half, as far
// as that leaves fewestOrdinary.
const (
	fewestOrdinary = 24
	// With fewer free ordinary nodes than this, lost leases may have spilled
	// over into the spare ones, which are then no safer than the rest.
	fewestFree = 8
)

// An offer is a node that the caller may take, and the floor of its lease.
type offer struct {
	node  Node
	floor time.Time
}

// A search chooses the nodes to offer. It reads and writes nothing.
type search struct {
	view
	claim           keys.Claim
	records         map[int]Node
	ordinary, spare keys.NodeRange
	highestFloor    time.Time // that the caller can use
}

func newSearch(c keys.Claim, v view, nodes keys.NodeRange, waitOut bool) search {
	s := search{view: v, claim: c, records: make(map[int]Node, len(v.snapshot.Nodes))}
	for _, n := range v.snapshot.Nodes {
		s.records[n.Number] = n
	}
	spares := max(min(nodes.Count/2, nodes.Count-fewestOrdinary), 0)
	s.ordinary = keys.NodeRange{First: nodes.First, Count: nodes.Count - spares}
	s.spare = keys.NodeRange{First: nodes.First + s.ordinary.Count, Count: spares}
	s.highestFloor = c.Now.Add(c.MaxLead)
	if waitOut {
		s.highestFloor = s.highestFloor.Add(c.Window + time.Microsecond)
	}
	return s
}

// offers returns from 1 to limit nodes, or why there are none.
func (s search) offers(limit int) ([]offer, error) {
	// Any node but a spare one may have a lost lease, which reaches up to lostUntil.
	lostUntil := s.change.sureFloor()
	if s.guarding() {
		if offers := s.spareOffers(limit); len(offers) > 0 {
			return offers, nil
		}
		lostUntil = s.change.floor()
	}
	// A crowd spreads over the ordinary nodes only, while any of them is ready.
	found := s.scan(s.nodes(s.ordinary, 0, limit), lostUntil, limit)
	if len(found.ready) == 0 {
		all := keys.NodeRange{First: s.ordinary.First, Count: s.ordinary.Count + s.spare.Count}
		found = s.scan(s.nodes(all, 0, limit), lostUntil, limit)
	}
	switch {
	case len(found.ready) > 0:
		return found.ready, nil
	case len(found.usable) > 0:
		return found.usable, nil
	case found.lowestFloor.IsZero():
		return nil, s.allHeld()
	case found.lowestFloor.Equal(lostUntil):
		return nil, waitError{wait: lostUntil.Sub(s.highestFloor)}
	}
	return nil, fmt.Errorf("%w: the nearest is %v ahead of the clock; check the clock, and then wait or run 'keywright nodes repair'",
		keys.ErrMarksAhead, found.lowestFloor.Sub(s.claim.Now).Round(time.Millisecond))
}

// guarding reports whether a lease that was lost in the last change may still be in use.
func (s search) guarding() bool { return s.change.sureFloor().After(s.claim.Now) }

// abandonedSpare returns a spare node whose holder ended without releasing it.
// Such a node is not offered after a change, so someone has to free it in between.
func (s search) abandonedSpare() (Node, bool) {
	if s.guarding() {
		return Node{}, false
	}
	for _, n := range s.snapshot.Nodes {
		isSpare := n.Number >= s.spare.First && n.Number < s.spare.First+s.spare.Count
		if isSpare && n.Token != "" && !n.Held {
			return n, true
		}
	}
	return Node{}, false
}

// spareOffers returns spare nodes, which a lost lease is unlikely to be on.
// docs/failover.md lists the conditions under which one is.
func (s search) spareOffers(limit int) []offer {
	if s.spare.Count == 0 || s.freeOrdinary() < fewestFree {
		return nil
	}
	// The next change starts an eighth of the spare nodes away, or further.
	limit = min(limit, max(s.spare.Count/8, 1))
	start := int(s.change.SpareStart * float64(s.spare.Count))
	released := func(yield func(Node) bool) {
		for n := range s.nodes(s.spare, start, limit) {
			// An expired lease may have been renewed in a lost write.
			if n.Token == "" && !yield(n) {
				return
			}
		}
	}
	return s.scan(released, time.Time{}, limit).ready
}

// freeOrdinary counts the ordinary nodes that could be taken now.
func (s search) freeOrdinary() int {
	free := s.ordinary.Count
	for number, n := range s.records {
		inRange := number >= s.ordinary.First && number < s.spare.First
		if inRange && (n.Held || n.Mark.After(s.claim.Now)) {
			free--
		}
	}
	return free
}

// nodes yields a range's nodes, beginning start nodes into it and wrapping
// round. A range can be huge, and nodes without a record are all alike. So it
// stops once it must have yielded limit of those.
func (s search) nodes(r keys.NodeRange, start, limit int) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i := range min(r.Count, len(s.records)+limit) {
			number := r.First + (start+i)%r.Count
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

// scan looks for up to limit ready nodes. It gives each at least the given floor.
func (s search) scan(nodes iter.Seq[Node], floor time.Time, limit int) (f findings) {
	floor = later(floor, s.header.Floor)
	for n := range nodes {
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

// isReady reports whether the clock has passed the floor, and the tick after the
// floor's can be used at once. With long ticks, that tick may be seconds away.
func (s search) isReady(floor time.Time) bool {
	c, layout := s.claim, s.claim.Layout
	if floor.After(c.Now) {
		return false
	}
	if layout.Tick <= c.MaxLead || floor.Before(layout.Epoch) {
		return true
	}
	nextTick := floor.Add(layout.Tick - floor.Sub(layout.Epoch)%layout.Tick)
	return !nextTick.After(c.Now.Add(c.MaxLead))
}

func (s search) allHeld() error {
	first := s.ordinary.First
	last := s.spare.First + s.spare.Count - 1
	if first == last {
		return fmt.Errorf("%w: node %d is held by %s; if that has crashed, the node is free after its window",
			keys.ErrNodesHeld, first, cmp.Or(s.records[first].Holder, "another process"))
	}
	return fmt.Errorf("%w: nodes %d to %d have live holders; stop one, or use more nodes ('keywright nodes' lists them)",
		keys.ErrNodesHeld, first, last)
}
