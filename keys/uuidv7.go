package keys

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/keywright/keywright/sqltypes"
)

// NewUUIDv7 returns a UUID of version 7 (RFC 9562). Within the process the
// results strictly ascend, also when the clock stands still or steps back.
//
// After the millisecond come 12 bits of its fraction, a 14-bit counter, and 48
// bits from a cryptographically strong generator that is seeded anew from the
// operating system in each millisecond.
func NewUUIDv7() sqltypes.UUID {
	var u [1]sqltypes.UUID
	processV7.fill(u[:])
	return u[0]
}

// UUIDv7 returns [NewUUIDv7] as a Generator, sharing its order. It never fails.
func UUIDv7() Generator[sqltypes.UUID] { return processV7 }

var processV7 = newUUIDv7(time.Now)

const (
	fractionBits = 12 // a step is 1/4096 ms
	counterBits  = 14
	randomBits   = 48
	// The counter starts in its lower half, so a step holds at least 8,192 keys:
	// far more than its 244 ns can draw. Only a stalled clock makes it carry over.
	counterStartBits = counterBits - 1
	// A longer Fill reads the clock again, and lets others have the mutex.
	keysPerRead = 4096
)

type uuidv7 struct {
	wall   func() time.Time
	origin time.Time // of the monotonic clock
	_      [64]byte  // every caller reads origin, so keep it off the mutex's cache line

	mu          sync.Mutex
	step        uint64 // of the last key: millisecond<<fractionBits | fraction
	counter     uint64
	millisecond uint64        // by the wall clock
	began       time.Duration // that millisecond, by the monotonic clock
	random      rand.ChaCha8
}

func newUUIDv7(wall func() time.Time) *uuidv7 {
	g := &uuidv7{wall: wall, origin: time.Now()}
	g.enterMillisecond()
	return g
}

func (g *uuidv7) Next(context.Context) (sqltypes.UUID, error) {
	var u [1]sqltypes.UUID
	g.fill(u[:])
	return u[0], nil
}

func (g *uuidv7) Fill(_ context.Context, dst []sqltypes.UUID) error {
	for part := range slices.Chunk(dst, keysPerRead) {
		g.fill(part)
	}
	return nil
}

func (g *uuidv7) fill(dst []sqltypes.UUID) {
	elapsed := time.Since(g.origin)
	g.mu.Lock()
	into := elapsed - g.began
	if into < 0 || into >= time.Millisecond {
		into = g.enterMillisecond()
	}
	now := g.millisecond<<fractionBits | uint64(into)<<fractionBits/uint64(time.Millisecond)
	step, counter := g.step, g.counter
	for i := range dst {
		random := g.random.Uint64()
		if counter++; now > step || counter == 1<<counterBits {
			step, counter = max(now, step+1), random>>(64-counterStartBits)
		}
		const version, variant = 7 << fractionBits, 0b10 << 62
		binary.BigEndian.PutUint64(dst[i][:8], step>>fractionBits<<16|version|step&(1<<fractionBits-1))
		binary.BigEndian.PutUint64(dst[i][8:], variant|counter<<randomBits|random&(1<<randomBits-1))
	}
	g.step, g.counter = step, counter
	g.mu.Unlock()
}

// enterMillisecond reads the wall clock, and returns how far into its
// millisecond that is. It also replaces the random state, so that clones of a
// virtual machine's snapshot diverge.
func (g *uuidv7) enterMillisecond() time.Duration {
	elapsed := time.Since(g.origin) // first, so that a delay here can only end the millisecond early
	now := g.wall()
	into := time.Duration(now.Nanosecond()) % time.Millisecond
	g.millisecond, g.began = uint64(max(now.UnixMilli(), 0)), elapsed-into

	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // never fails
	g.random.Seed(seed)
	return into
}
