package keys

import (
	"math"
	"sync/atomic"
)

// A term is one lease's run of positions. Callers take from it without a lock.
// Everything else about it happens under the generator's mutex.
//
// Whatever limit a caller reads, however long ago, was at or below a confirmed
// ceiling. That is what makes a pause at any instruction harmless.
type term struct {
	node    int
	limit   atomic.Int64 // the last position that may be taken
	staleAt atomic.Int64 // the monotonic time at which the clock's tick ends

	_        [64]byte     // keeps the contended word off the cache line that all read
	position atomic.Int64 // the last position taken or skipped
	_        [64]byte

	lease   Lease
	ceiling int64 // as a tick
	start   int64 // the position of the floor
	skipped int64 // the positions after start that became no key
	final   int64 // the position when the term was stopped
	stopped bool
	lost    bool // the registry said that the token is gone
}

func newTerm(f *format, l Lease) *term {
	t := &term{node: l.Node, lease: l, ceiling: f.tickAt(l.Ceiling)}
	t.start = max(f.lastOf(f.tickAt(l.Floor)), 0) // position 0 could make the zero key
	t.position.Store(t.start)
	return t
}

// take claims up to n consecutive positions.
func (t *term) take(n int64) (first, count int64) {
	for {
		at := t.position.Load()
		count = min(n, t.limit.Load()-at)
		if count <= 0 {
			return 0, 0
		}
		if t.position.CompareAndSwap(at, at+count) {
			return at + 1, count
		}
	}
}

// skipTo gives up every position up to and including to.
func (t *term) skipTo(to int64) {
	for at := t.position.Load(); at < to; at = t.position.Load() {
		if t.position.CompareAndSwap(at, to) {
			t.skipped += to - at
			return
		}
	}
}

// stop ends issuing in one step: no take can succeed after it.
func (t *term) stop() {
	t.final, t.stopped = t.position.Swap(math.MaxInt64), true
}

// reached returns the last position taken or skipped.
func (t *term) reached() int64 {
	if t.stopped {
		return t.final
	}
	return t.position.Load()
}

func (t *term) issued() uint64 { return uint64(t.reached() - t.start - t.skipped) }
