// Package lease holds the registry's side of the protocol that package keys
// describes; that package also defines node, mark, floor, ceiling and window.
//
// The rules stand here once. They run over any [Store] that can read records and
// swap one conditionally. No lock is ever held between two requests, so a
// process that stops at any point holds up nobody.
package lease

import (
	"context"
	"time"

	"github.com/keywright/keywright/keys/internal/failover"
)

// A Store keeps one namespace's records, durably, and shows every read all
// writes that were confirmed before it.
//
// A swap writes next only if the record still has old's revision, or is absent
// where that is 0. It reports false if not. After an error it may have done either.
type Store interface {
	// Header returns the zero Header for a namespace that was never used.
	Header(ctx context.Context) (Header, error)
	SwapHeader(ctx context.Context, old, next Header) (bool, error)
	// Nodes returns at least the existing records from first to last, in any order.
	Nodes(ctx context.Context, first, last int) (Snapshot, error)
	// SwapNode also makes the node held for the given life, or free if that is 0.
	SwapNode(ctx context.Context, old, next Node, life time.Duration) (bool, error)
}

// A PooledStore borrows connections from a pool that others use too.
type PooledStore interface {
	Store
	// OnOneConnection runs f on a store that keeps one connection throughout, so
	// that a step of the protocol waits for the pool only once. It may run f again
	// if that connection was dead.
	OnOneConnection(ctx context.Context, f func(Store) error) error
}

// A Viewer is a Store whose Nodes writes something, such as a lock file, and
// that can also do without.
type Viewer interface {
	// ViewNodes returns every record and writes nothing. It may judge which nodes
	// are held by the caller's clock.
	ViewNodes(ctx context.Context) (Snapshot, error)
}

// A LockingStore has records that someone else's open transaction can lock.
type LockingStore interface {
	Store
	// TrySwapNode is SwapNode, but reports false where that would wait for a lock.
	TrySwapNode(ctx context.Context, old, next Node, life time.Duration) (bool, error)
}

// A FailoverStore can lose confirmed writes when its server fails over or is
// restored, and can tell that its server has changed. See fence.go.
type FailoverStore interface {
	Store
	Status(ctx context.Context) (failover.Status, error)
	// NoteChange is as [failover.Note].
	NoteChange(ctx context.Context, status failover.Status, lag time.Duration) error
	// RaiseReach returns the namespace's reach, which it first raises to least.
	RaiseReach(ctx context.Context, least time.Duration) (time.Duration, error)
}

// A Header is what all nodes of a namespace share.
type Header struct {
	Layout string
	// Floor is a mark for every node. It keeps keys above those of earlier layouts.
	Floor time.Time
	// Frozen stops acquisitions while the layout is being changed.
	Frozen bool
	// Revision is set by the store, to another value than 0 and new at each write.
	Revision int64
}

// A Node is one node's record. Its times are whole microseconds.
type Node struct {
	Number int
	Token  string // empty once released
	Holder string // for operators only
	Mark   time.Time
	// Held is set by the store: the life of the last swap has not run out.
	Held bool
	// Revision is as in a Header.
	Revision int64
}

// A Snapshot is records, and the time of reading them.
type Snapshot struct {
	Nodes []Node
	// Now is by the store's clock, and zero if it has none.
	Now time.Time
}

// node returns a node's record, or a blank one.
func (s Snapshot) node(number int) Node {
	for _, n := range s.Nodes {
		if n.Number == number {
			return n
		}
	}
	return Node{Number: number}
}

// RoundUp rounds to the microseconds that stores keep. Rounding down could move
// a mark into the tick before, and offer a used tick again.
func RoundUp(t time.Time) time.Time {
	return t.Add(time.Microsecond - 1).Truncate(time.Microsecond).UTC()
}

// Micros returns the form in which stores keep a time: Unix microseconds, with 0
// for the zero time.
func Micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// FromMicros is the inverse of [Micros].
func FromMicros(us int64) time.Time {
	if us == 0 {
		return time.Time{}
	}
	return time.UnixMicro(us).UTC()
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
