// Package uuidv7 makes UUIDs of version 7 that strictly ascend.
package uuidv7

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keywright/keywright/sqltypes"
)

// The bits of 017f22e2-79b0-7c00-9a2b-dc0c0c07398f, from the left:
//
//	48  millisecond  017f22e279b0  2022-02-22 19:22:22.000 UTC
//	 4  version      7
//	12  fraction     c00           3072/4096, so 0.75 ms later
//	 2  variant      binary 10
//	14  counter      1a2b
//	48  random       dc0c0c07398f
//
// The millisecond and its fraction together are called a step. A step lasts 244 ns.
const (
	fractionBits = 12
	counterBits  = 14
	randomBits   = 48
	// In each new step the counter starts at random in its lower half. A step
	// therefore holds at least 8,192 keys, far more than can be made in its time.
	counterStartBits = counterBits - 1
	// Fill reads the clock again, and lets others have the mutex, after this many keys.
	keysPerRead = 4096
	// Random bits are drawn ahead for up to 63 keys, and dropped when their millisecond ends.
	spareBits = 6
	spareMask = 1<<spareBits - 1
	// A caller whose swap failed stands back for about half a microsecond. Cores that
	// take turns at each key spend their time in passing the cursor between them.
	backOffReads = 16
)

// A Generator reads the wall clock once a millisecond. In between it reads only
// the monotonic clock, which costs half as much.
//
// Most keys take no mutex, only one swap of the cursor. Whoever holds the mutex
// first closes the cursor, so a swap fails if any field changed since its load.
type Generator struct {
	wall   func() time.Time
	origin time.Time // monotonic times are measured from here

	millisecond atomic.Uint64 // the current one, by the wall clock
	began       atomic.Int64  // when it began, by the monotonic clock
	base        atomic.Uint64 // the step of the last key that was made under the mutex
	_           [64]byte      // every caller reads the above, so keep them off the cursor's cache line

	// cursor has the last key's position, less its highest bits, and then the number
	// of words in spare that are unused. It is closed while that number is 0.
	cursor atomic.Uint64
	spare  [spareMask]uint64

	mu     sync.Mutex
	random rand.ChaCha8
}

// New returns a generator that reads the given wall clock.
func New(wall func() time.Time) *Generator {
	g := &Generator{wall: wall, origin: time.Now()}
	g.enterMillisecond()
	return g
}

// Next returns the next key. It never fails.
func (g *Generator) Next(context.Context) (u sqltypes.UUID, _ error) {
	g.Write(&u)
	return u, nil
}

// Write sets u to the next key.
func (g *Generator) Write(u *sqltypes.UUID) {
	elapsed := time.Since(g.origin)
	for {
		cursor := g.cursor.Load()
		unused, into := cursor&spareMask, elapsed-time.Duration(g.began.Load())
		if unused == 0 || !withinMillisecond(into) {
			break
		}
		random := g.peek(unused - 1)
		at := g.positionOf(cursor).advance(g.stepAt(into), random)
		at.key(random).Put(u) // before the swap, or the caller's copy of u would wait for these stores
		if g.cursor.CompareAndSwap(cursor, at.cursor(unused-1)) {
			return
		}
		for range backOffReads {
			elapsed = time.Since(g.origin)
		}
	}
	at, now := g.lock(elapsed)
	random := g.random.Uint64()
	at = at.advance(now, random)
	for i := range g.spare {
		g.spare[i] = g.random.Uint64()
	}
	g.unlock(at, uint64(len(g.spare)))
	at.key(random).Put(u)
}

// peek reads a spare word while the mutex's holder may be replacing it. The swap
// then fails and the word is dropped, which the race detector cannot know. Go's memory
// model gives such a read some value that was written, and has it harm nothing else.
// A key's order and its uniqueness in the process rest on the cursor alone.
// Atomic stores of the words would cost about as much as the swap saves.
//
//go:norace
func (g *Generator) peek(i uint64) uint64 { return g.spare[i] }

// Fill sets dst to the next keys. It never fails.
func (g *Generator) Fill(_ context.Context, dst []sqltypes.UUID) error {
	for part := range slices.Chunk(dst, keysPerRead) {
		at, now := g.lock(time.Since(g.origin))
		for i := range part {
			random := g.random.Uint64()
			at = at.advance(now, random)
			at.key(random).Put(&part[i])
		}
		g.unlock(at, 0)
	}
	return nil
}

// lock takes the mutex and closes the cursor. It returns the last key's position, and the clock's step.
func (g *Generator) lock(elapsed time.Duration) (last position, now uint64) {
	g.mu.Lock()
	last = g.positionOf(g.cursor.And(^uint64(spareMask)))
	into := elapsed - time.Duration(g.began.Load())
	if !withinMillisecond(into) {
		into = g.enterMillisecond()
	}
	return last, g.stepAt(into)
}

func (g *Generator) unlock(last position, unused uint64) {
	g.base.Store(last.step)
	g.cursor.Store(last.cursor(unused))
	g.mu.Unlock()
}

func withinMillisecond(d time.Duration) bool { return 0 <= d && d < time.Millisecond }

// stepAt returns the step at some time into the current millisecond.
func (g *Generator) stepAt(into time.Duration) uint64 {
	fraction := uint64(into) << fractionBits / uint64(time.Millisecond)
	return g.millisecond.Load()<<fractionBits | fraction
}

// A position is the part of a key that orders it.
type position struct{ step, counter uint64 }

func (p position) cursor(unused uint64) uint64 {
	return (p.step<<counterBits|p.counter)<<spareBits | unused
}

// positionOf restores the step's highest bits from base, which is at most a millisecond behind.
func (g *Generator) positionOf(cursor uint64) position {
	const shift = counterBits + spareBits
	base := g.base.Load()
	return position{base + (cursor-base<<shift)>>shift, cursor >> spareBits % (1 << counterBits)}
}

// advance returns a position above p. It takes the clock's step if that is
// later, and otherwise counts on. A full counter carries into the next step.
func (p position) advance(now, random uint64) position {
	if p.counter++; now > p.step || p.counter == 1<<counterBits {
		return position{max(now, p.step+1), random >> (64 - counterStartBits)} // not the bits that end the key
	}
	return p
}

func (p position) key(random uint64) Halves {
	const version, variant = 7 << fractionBits, 0b10 << 62
	return Halves{
		High: p.step>>fractionBits<<16 | version | p.step%(1<<fractionBits),
		Low:  variant | p.counter<<randomBits | random%(1<<randomBits),
	}
}

// Halves is a UUID that Go passes in registers, which it does not do for an array.
type Halves struct{ High, Low uint64 }

// Put sets u to h.
func (h Halves) Put(u *sqltypes.UUID) {
	binary.BigEndian.PutUint64(u[:8], h.High)
	binary.BigEndian.PutUint64(u[8:], h.Low)
}

// enterMillisecond reads the wall clock, and returns how far into its
// millisecond that is. It also replaces the random state, so that clones of a
// virtual machine's snapshot diverge.
func (g *Generator) enterMillisecond() time.Duration {
	elapsed := time.Since(g.origin) // first, so that a delay here can only end the millisecond early
	now := g.wall()
	into := time.Duration(now.Nanosecond()) % time.Millisecond
	g.millisecond.Store(uint64(max(now.UnixMilli(), 0)))
	g.began.Store(int64(elapsed - into))

	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // never fails
	g.random.Seed(seed)
	return into
}
