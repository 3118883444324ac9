package sequence

import (
	"math"
	"time"
)

// A failover or a restore sets a counter back, and nothing says how far it had
// got. So each counter has a note with a horizon: a number that lies ahead of the
// counter, and rises with the server's clock at a pace well above the counter's
// own. After a change of server, the counter skips to the horizon.
//
// Because the horizon follows the clock, one backup that is restored twice gives a
// later horizon the second time. And because a skip only catches up with the horizon,
// and does not push it on, a backup also covers the skips that were made after it.
//
// This file has the arithmetic. It reads no clock and no database.

const (
	// headroom is how far the horizon stays ahead of the counter, in time at its pace.
	headroom = 100 * time.Second

	// A pace is in numbers a second. It never falls.
	leastPace = 10_000
	// mostPace limits the harm when a counter is raised by hand, which looks like use.
	mostPace = 100_000_000
	// blocksPerSecond allows for many processes that start at once, and take a block each.
	blocksPerSecond = 100
	// margin is how many times faster than its busiest time a counter may run.
	margin = 4

	// A note is brought up to date at this age, or once the counter has used a burst's time at its pace.
	noteAge = 30 * time.Second
	burst   = 10 * time.Second
)

// A note is a row of keywright_sequence_notes. It describes one counter on one run of the server.
type note struct {
	run     int64  // counts the counter's notes
	server  string // names the run
	resumed int64  // the counter's value after the skip with which the run began

	// The counter had this value, and this horizon, at this time on the server's clock.
	reserved, horizon int64
	micros            int64
	pace              int64
}

// A reading is a counter's value at a time on the server's clock.
type reading struct{ reserved, micros int64 }

func (n note) age(r reading) time.Duration {
	return time.Duration(max(r.micros-n.micros, 0)) * time.Microsecond
}

// dueAt returns the value at which the counter has used a burst since the note.
func (n note) dueAt(c Config) int64 { return c.past(n.reserved, numbersIn(burst, n.pace)) }

// isDue reports whether the note should be brought up to date.
func (n note) isDue(r reading, c Config) bool {
	return n.age(r) >= noteAge || r.reserved >= n.dueAt(c) || n.pace < c.leastPace() || c.Above > max(r.reserved, n.reserved)
}

// updated returns the note as of a later reading in the same run. Nothing was
// lost in between, so the horizon comes back to within its headroom.
func (n note) updated(r reading, c Config) note {
	used := max(r.reserved-n.reserved, 0) / c.Stride
	needed := margin * float64(used) / max(n.age(r), burst).Seconds()
	pace := max(n.pace, c.leastPace())
	for float64(pace) < needed && pace < mostPace {
		pace = min(2*pace, mostPace) // in steps, so that it seldom changes
	}
	n = n.projected(r, pace, c)
	n.horizon = min(n.horizon, c.past(n.reserved, numbersIn(headroom, pace)))
	return n
}

// skipped returns the note with the counter moved past what a change of server may have lost.
func (n note) skipped(r reading, c Config) note {
	n = n.projected(r, max(n.pace, c.leastPace()), c)
	if c.FailoverGap == 0 {
		n.reserved = n.horizon
	} else {
		n.reserved = c.past(n.reserved, max(c.FailoverGap, 0))
		n.horizon = max(n.horizon, n.reserved)
	}
	return n
}

// projected moves the horizon on to the time of a reading.
func (n note) projected(r reading, pace int64, c Config) note {
	n.reserved = max(n.reserved, r.reserved)
	rise := numbersIn(n.age(r), pace) + numbersIn(headroom, pace-n.pace)
	// The second bound counts only for a counter that has outrun its margin.
	n.horizon = max(c.past(n.horizon, rise), c.past(n.reserved, rise/2))
	// A raise to Above is no use of numbers, and takes the horizon with it.
	if raise := c.Above - n.reserved; raise > 0 {
		n.reserved = c.Above
		n.horizon += min(raise, math.MaxInt64-n.horizon)
	}
	n.micros, n.pace = r.micros, pace
	return n
}

func numbersIn(d time.Duration, pace int64) int64 { return int64(d.Seconds() * float64(pace)) }

func (c Config) leastPace() int64 { return min(max(leastPace, blocksPerSecond*c.Block), mostPace) }

// past returns the bound after so many more numbers, or after the last.
func (c Config) past(bound, numbers int64) int64 {
	return bound + min(numbers, (math.MaxInt64-bound)/c.Stride)*c.Stride
}
