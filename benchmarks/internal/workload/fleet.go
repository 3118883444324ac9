package workload

import (
	"container/heap"
	"encoding/binary"
	"math/rand/v2"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// A fleet stands in for more machines than there are. Rows are made at an even
// rate, each by a node drawn at random. Every node's clock is off by a fixed
// amount within the skew, and every row travels for an exponential delay of its
// own, as it would through a pool of connections. Only the rows on their way are held in memory.
type fleet struct {
	layout keys.Layout
	random *rand.Rand
	rate   float64
	delay  float64 // the mean, in nanoseconds
	nodes  []node
	made   int
	onWay  arrivals
}

type node struct {
	skew     time.Duration
	tick     time.Time
	sequence int
}

type arrival struct {
	at    time.Duration // true time, from the first row
	clock time.Time     // what its node's clock read when it was made
	parts keys.Parts
}

func newFleet(p Plan) *fleet {
	const ms = float64(time.Millisecond)
	f := &fleet{
		layout: p.Kind.Layout, random: seeded(p.Seed, fleetStream),
		rate: float64(p.Replay.RowsPerSec), delay: p.Replay.DelayMs * ms, nodes: make([]node, p.Writers),
	}
	for i := range f.nodes {
		f.nodes[i].skew = time.Duration((2*f.random.Float64() - 1) * p.Replay.SkewMs * ms)
	}
	return f
}

// next returns the next row to reach the server.
func (f *fleet) next() arrival {
	for {
		now := time.Duration(float64(f.made) / f.rate * float64(time.Second))
		if len(f.onWay) > 0 && f.onWay[0].at <= now { // no later row can overtake it
			return heap.Pop(&f.onWay).(arrival)
		}
		f.made++
		number := f.random.IntN(len(f.nodes))
		n := &f.nodes[number]
		clock := firstRowAt.Add(now + n.skew)
		n.sequence++
		if tick := clock.Truncate(time.Millisecond); tick.After(n.tick) {
			n.tick, n.sequence = tick, 0
		}
		heap.Push(&f.onWay, arrival{
			at:    now + time.Duration(f.random.ExpFloat64()*f.delay),
			clock: clock,
			parts: keys.Parts{Time: n.tick, Node: number, Sequence: n.sequence},
		})
	}
}

func (f *fleet) snowflake() (sqltypes.Snowflake, error) { return f.layout.Encode(f.next().parts) }

// uuidv7 lays a key out as package keys does: milliseconds, their fraction in
// twelve bits, and random bits.
func uuidv7[K ~[16]byte](f *fleet) (K, error) { //nolint:unparam // it stands in for fleet.snowflake
	a := f.next()
	fraction := uint64(a.clock.Nanosecond()%1e6) << 12 / 1e6
	var id [16]byte
	binary.BigEndian.PutUint64(id[:8], uint64(a.clock.UnixMilli())<<16|0x7000|fraction)
	// The random bits come from a stream of their own, so that every kind of
	// key sees the same order of arrival.
	binary.BigEndian.PutUint64(id[8:], 1<<63|rand.Uint64()>>2) //nolint:gosec // not a secret
	return id, nil
}

// arrivals is a heap with the earliest on top.
type arrivals []arrival

func (a arrivals) Len() int           { return len(a) }
func (a arrivals) Less(i, j int) bool { return a[i].at < a[j].at }
func (a arrivals) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *arrivals) Push(x any)        { *a = append(*a, x.(arrival)) }

func (a *arrivals) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
