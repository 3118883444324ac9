package keys

import (
	"context"
	"time"
)

// A Registry hands out nodes, and records how much time their holders may have
// used. Applications pass one to [NewSnowflake] and do not call it themselves.
// Package registrytest checks an implementation.
//
// Marks are times. A mark covers the whole tick that it falls in, so a registry
// may round one up, and never down. Each method takes effect atomically or not
// at all, and stays correct if its request is delayed or delivered twice.
//
// A registry may also have a method DefaultWindow() time.Duration, which
// replaces the default of [SnowflakeConfig.Window].
type Registry interface {
	// Acquire takes a node that has no live holder, and whose mark is not beyond
	// c.Now plus c.MaxLead. It gives the node a new random token, and raises its
	// mark to c.Until. A registry with no other node to offer may grant one whose
	// mark is up to c.Window later; the generator then waits for its clock.
	Acquire(ctx context.Context, c Claim) (Lease, error)
	// Extend raises the mark to c.Until, never lowering it, and renews the lease.
	// It returns ErrLeaseLost if the node no longer has the lease's token.
	// If it returns a Floor beyond l.Ceiling, the ticks in between are not granted.
	Extend(ctx context.Context, l Lease, c Claim) (Lease, error)
	// Release frees the node and lowers its mark to the later of l.Floor and used,
	// which is zero if no tick was used. If the node no longer has the lease's
	// token, it does nothing.
	Release(ctx context.Context, l Lease, used time.Time) error
}

// A Claim is a generator's request for time.
type Claim struct {
	Layout Layout
	// Now is what the generator's clock read just before the request.
	Now time.Time
	// Steady says that the generator's clock has not jumped since the registry
	// last granted it a claim. A registry with no clock of its own may then believe it.
	Steady bool
	// Until is the mark that it asks for.
	Until time.Time
	// MaxLead is how far its keys may run ahead of its clock.
	MaxLead time.Duration
	// Window is how long the lease is to live, by the registry's clock.
	Window time.Duration
	// MayShorten lets a registry that is short of nodes begin with a shorter life,
	// and a ceiling that is as much lower.
	MayShorten bool
}

// A Lease is the right to use a node for a span of ticks. The span begins after
// the tick that Floor falls in, and ends with the tick that Ceiling falls in.
type Lease struct {
	Node           int
	Token          string
	Floor, Ceiling time.Time
	// Skew is how far the claim's clock was ahead of the registry's, or zero if
	// the registry has none.
	Skew time.Duration
	// Life is how long the lease lives, if that is less than the claim's Window.
	Life time.Duration
	// Fence and Reach are zero unless the registry guards against lost commits, as
	// the package comment describes. Reach is how far its horizon is ahead of its clock.
	Fence Fence
	Reach time.Duration

	unrecorded bool // it is from Static, which stores no mark
}

// A NodeRange holds a registry to Count nodes from First, so that registries
// with disjoint ranges can share one key space. A Count of zero means all nodes
// from First, and so the zero NodeRange means every node of the layout.
type NodeRange struct {
	First, Count int
}

// Static returns a registry of one node, which the operator vouches that no
// other running generator has.
//
// It records nothing. So its generator never uses a tick that the clock has not
// reached, and waits out the current tick at start. A quick restart cannot
// repeat a key; a restart after the clock stepped back can. Package
// fileregistry closes that gap.
func Static(node int) Registry { return static(node) }

type static int

func (s static) Acquire(_ context.Context, c Claim) (Lease, error) {
	return Lease{Node: int(s), Floor: c.Now, Ceiling: c.Layout.End(), unrecorded: true}, nil
}

func (static) Extend(_ context.Context, l Lease, _ Claim) (Lease, error) { return l, nil }

func (static) Release(context.Context, Lease, time.Time) error { return nil }
