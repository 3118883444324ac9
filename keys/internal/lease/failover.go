package lease

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/failover"
)

// This file keeps keys unique when the store loses confirmed writes.
//
// After a failover or a restore, a generator may be using a lease that the store
// has no record of. Nobody can tell which node it has, but two things are known:
//
//   - It ends soon. It was granted before the previous server stopped, and its
//     ceiling is at most one window and one lead later. That span is its reach.
//   - It is on a low node, because the lowest free nodes are offered first.
//
// So whenever the server has changed, and a restart looks no different:
//
//  1. Every node gets a floor at the end of that reach.
//  2. To spare callers the wait, they get spare nodes, from the top of the range.
//     Those need no floor. A range that is small or crowded has none to spare.
//  3. A lease that had expired before the change is not renewed. Its node may
//     have gone to someone else in a lost write.

// A change is what is known about the store's last change of server. The zero
// value, for a store that loses nothing, restricts nothing.
type change struct {
	failover.Record
	reach time.Duration // of the caller's own leases
}

// clockError is how far a holder's or a server's clock may be ahead for
// [change.floor] to be high enough.
const clockError = time.Second

// lastChange reads the record, and first brings it up to date if need be.
func (s step) lastChange(ctx context.Context, c keys.Claim) (change, error) {
	store, ok := s.store.(FailoverStore)
	if !ok {
		return change{}, nil
	}
	reach := (c.Window + c.MaxLead + time.Microsecond - 1).Truncate(time.Microsecond)
	for ctx.Err() == nil {
		status, err := store.Status(ctx)
		if err != nil {
			return change{}, err
		}
		record := updated(status, c.Now, reach)
		if record == status.Record {
			return change{record, reach}, nil
		}
		// Every later caller trusts the record's times, so no wrong clock may write them.
		if _, err := s.judgeClock(c, "", Snapshot{Now: status.Current.Now}); err != nil {
			return change{}, err
		}
		if swapped, err := store.SwapRecord(ctx, status.Record, record); err != nil || swapped {
			return change{record, reach}, err
		}
	}
	return change{}, ctx.Err()
}

// sameServer reports whether the server is still the one that the change names.
// A step asks after its swap: if not, it decided without knowing of a failover.
func (s step) sameServer(ctx context.Context, ch change) (bool, error) {
	store, ok := s.store.(FailoverStore)
	if !ok {
		return true, nil
	}
	status, err := store.Status(ctx)
	return status.Current.ID == ch.Incarnation, err
}

// updated returns the record as it should be for a caller with this clock and reach.
func updated(s failover.Status, clock time.Time, reach time.Duration) failover.Record {
	if now := s.Current.Now; s.Record.Noticed.Sub(now) > maxSkew {
		// The clocks were far ahead at the change, and have been corrected since.
		s.Record.Noticed = now
		if s.Record.PreviousEnd.After(now) {
			s.Record.PreviousEnd = now
		}
	}
	if s.Changed() {
		return recordChange(s, clock, reach)
	}
	s.Record.Reach = max(s.Record.Reach, reach)
	return s.Record
}

// recordChange returns the record for an incarnation that was just noticed.
func recordChange(s failover.Status, clock time.Time, reach time.Duration) failover.Record {
	previous := s.Record
	// Another server's clock may be behind the old one's. The later time is the safe one.
	now := later(s.Current.Now, RoundUp(clock))
	next := failover.Record{
		Incarnation: s.Current.ID,
		Noticed:     now,
		PreviousEnd: s.RecordedEnd,
		LostReach:   max(previous.Reach, reach),
		Reach:       reach,
		SpareStart:  nextSpareStart(previous.SpareStart, s.Current.Now, reach),
	}
	if s.RecordedEnd.Equal(s.Current.Now) {
		next.PreviousEnd = now // it is not known to be the same server, restarted
	}
	if !previous.PreviousEnd.IsZero() {
		// Leases that were lost in the change before may still be running.
		stillRunning := previous.PreviousEnd.Add(previous.LostReach).Sub(next.PreviousEnd)
		next.LostReach = max(next.LostReach, stillRunning)
	}
	return next
}

// nextSpareStart moves the start of the spare nodes, because the leases from
// after the last change can be lost too. It moves by at least an eighth of the
// spare nodes. How much more depends on the time, so that two changes differ
// even if the record of the first was lost.
func nextSpareStart(previous float64, now time.Time, reach time.Duration) float64 {
	period := max(2*reach, time.Second).Microseconds()
	phase := float64(now.UnixMicro()%period) / float64(period)
	return math.Mod(previous+1.0/8+phase*6/8, 1)
}

// floor returns a time that no lost lease passes, if its holder's clock is right.
func (ch change) floor() time.Time {
	if ch.PreviousEnd.IsZero() {
		return time.Time{}
	}
	return ch.PreviousEnd.Add(max(ch.LostReach, ch.reach) + clockError)
}

// sureFloor is like floor, and also holds if a lost holder's clock was up to
// maxSkew ahead. It is used while spare nodes make the longer time cost nothing.
func (ch change) sureFloor() time.Time {
	if ch.Noticed.IsZero() {
		return time.Time{}
	}
	return ch.Noticed.Add(max(ch.LostReach, ch.reach) + clockError + maxSkew)
}

// mayHaveTaken reports whether a lost write may have given the lease's node to
// someone else. Only an expired lease's node is offered.
func (ch change) mayHaveTaken(l keys.Lease) bool {
	return !ch.PreviousEnd.IsZero() && l.Expires.Before(ch.PreviousEnd.Add(clockError))
}

// A waitError says that nodes are free, but that a change of server has put a
// floor on them all. keys.NewSnowflake knows RetryIn, and waits.
type waitError struct{ wait time.Duration }

func (e waitError) Error() string {
	return fmt.Sprintf("%v: the server restarted or failed over, and may have lost leases that last %v more; "+
		"a range with %d free nodes has some to spare, and need not wait",
		keys.ErrMarksAhead, e.wait.Round(time.Millisecond), fewestOrdinary+fewestFree)
}

func (e waitError) Unwrap() error { return keys.ErrMarksAhead }

// RetryIn returns how long the refusal lasts.
func (e waitError) RetryIn() time.Duration { return e.wait }
