package keys

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
)

// A member that failed rests for ten times as long as its failure took, so one
// that hangs costs a caller a tenth of the time at most.
const (
	shortestRest = time.Second
	restFactor   = 10
)

// RoundRobin returns a generator that takes its members in turn, and passes over
// one that fails. That member rests for a second or more, and meanwhile is asked
// only if all others fail too. A call fails when every member has, with all
// their errors. Under a deadline each member gets an equal share of the time.
//
// The members must never make the same key: sequences with one stride and
// different offsets, or Snowflakes of one layout on different nodes. This is not
// checked. Keys rise per member and not overall; one Fill uses one member. The
// caller closes the members.
func RoundRobin[K any](members ...Generator[K]) (*Rotation[K], error) {
	if len(members) == 0 || slices.Contains(members, nil) {
		return nil, errors.New("keys: RoundRobin needs at least one member, and none may be nil")
	}
	r := &Rotation[K]{members: make([]member[K], len(members)), start: time.Now()}
	for i, generator := range members {
		r.members[i].Generator = generator
	}
	return r, nil
}

// A Rotation is the generator that [RoundRobin] returns. Its zero value is not
// usable.
type Rotation[K any] struct {
	members []member[K]
	start   time.Time
	turn    atomic.Uint64
}

type member[K any] struct {
	Generator[K]
	restUntil       atomic.Int64 // as time since the start; 0 for a member that works
	lastErr         atomic.Pointer[error]
	calls, failures atomic.Uint64
}

// Next implements [Generator].
func (r *Rotation[K]) Next(ctx context.Context) (key K, err error) {
	err = r.try(ctx, func(ctx context.Context, g Generator[K]) (err error) {
		key, err = g.Next(ctx)
		return err
	})
	return key, err
}

// Fill implements [Generator].
func (r *Rotation[K]) Fill(ctx context.Context, dst []K) error {
	if len(dst) == 0 {
		return nil // it would succeed on a member that is down, and end its rest
	}
	return r.try(ctx, func(ctx context.Context, g Generator[K]) error { return g.Fill(ctx, dst) })
}

// MemberStats is a snapshot of one member of a [Rotation].
type MemberStats struct {
	// Calls counts the times that it was asked, and Failures those that failed.
	Calls, Failures uint64
	// Health is the answer of the member's own Health method. A member without
	// one counts as healthy, except while it rests after a failure.
	Health error
}

// Stats returns a snapshot of each member, in the order given to [RoundRobin].
func (r *Rotation[K]) Stats() []MemberStats {
	stats := make([]MemberStats, len(r.members))
	for i := range r.members {
		m := &r.members[i]
		stats[i] = MemberStats{Calls: m.calls.Load(), Failures: m.failures.Load(), Health: m.health(time.Since(r.start))}
	}
	return stats
}

// Health returns nil if any member is healthy, and otherwise all their errors.
// It does not wait.
func (r *Rotation[K]) Health() error {
	var failures []error
	for i, s := range r.Stats() {
		if s.Health == nil {
			return nil
		}
		failures = append(failures, fmt.Errorf("member %d: %w", i, s.Health))
	}
	return fmt.Errorf("keys: no member of the round robin is healthy: %w", errors.Join(failures...))
}

func (m *member[K]) health(now time.Duration) error {
	if g, ok := m.Generator.(interface{ Health() error }); ok {
		return g.Health()
	}
	if now < time.Duration(m.restUntil.Load()) {
		return *m.lastErr.Load()
	}
	return nil
}

// try makes the call on one member after another, the resting ones last.
func (r *Rotation[K]) try(ctx context.Context, call func(context.Context, Generator[K]) error) error {
	n := len(r.members)
	first := int((r.turn.Add(1) - 1) % uint64(n))
	var resting []int
	var failures []error
	for step := 0; step < n+len(resting); step++ {
		i := (first + step) % n
		if step >= n {
			i = resting[step-n]
		} else if r.rests(&r.members[i]) {
			resting = append(resting, i)
			continue
		}
		err := r.ask(ctx, &r.members[i], n-len(failures), call)
		if err == nil {
			return nil
		}
		failures = append(failures, fmt.Errorf("member %d: %w", i, err))
		if ctx.Err() != nil {
			break
		}
	}
	return fmt.Errorf("keys: no member of the round robin gave a key: %w", errors.Join(failures...))
}

// rests reports whether to pass over a member. When its rest is over, one caller
// gets to try it while the others still pass.
func (r *Rotation[K]) rests(m *member[K]) bool {
	until := m.restUntil.Load()
	if until == 0 {
		return false
	}
	now := time.Since(r.start)
	return now < time.Duration(until) || !m.restUntil.CompareAndSwap(until, int64(now+shortestRest))
}

// ask makes the call on a member, with its share of the time that is left.
func (r *Rotation[K]) ask(ctx context.Context, m *member[K], untried int, call func(context.Context, Generator[K]) error) error {
	began, share := time.Since(r.start), ctx
	if deadline, ok := ctx.Deadline(); ok && untried > 1 {
		var cancel context.CancelFunc
		share, cancel = context.WithTimeout(ctx, time.Until(deadline)/time.Duration(untried))
		defer cancel()
	}
	m.calls.Add(1)
	err := call(share, m.Generator)
	switch {
	case err == nil && m.restUntil.Load() != 0:
		m.restUntil.Store(0)
	case err != nil && ctx.Err() == nil: // a caller who gave up is not the member's fault
		now := time.Since(r.start)
		m.failures.Add(1)
		failure := err // so that only a failure allocates
		m.lastErr.Store(&failure)
		m.restUntil.Store(int64(now + max(shortestRest, restFactor*(now-began))))
	}
	return err
}
