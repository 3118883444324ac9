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
func RoundRobin[K any](members ...Generator[K]) (Generator[K], error) {
	if len(members) == 0 || slices.Contains(members, nil) {
		return nil, errors.New("keys: RoundRobin needs at least one member, and none may be nil")
	}
	return &roundRobin[K]{members: slices.Clone(members), restUntil: make([]atomic.Int64, len(members)), start: time.Now()}, nil
}

type roundRobin[K any] struct {
	members   []Generator[K]
	restUntil []atomic.Int64 // as time since start; 0 for a member that works
	start     time.Time
	turn      atomic.Uint64
}

func (r *roundRobin[K]) Next(ctx context.Context) (key K, err error) {
	err = r.try(ctx, func(ctx context.Context, member Generator[K]) (err error) {
		key, err = member.Next(ctx)
		return err
	})
	return key, err
}

func (r *roundRobin[K]) Fill(ctx context.Context, dst []K) error {
	if len(dst) == 0 {
		return nil // it would succeed on a member that is down, and end its rest
	}
	return r.try(ctx, func(ctx context.Context, member Generator[K]) error { return member.Fill(ctx, dst) })
}

// try makes the call on one member after another, the resting ones last.
func (r *roundRobin[K]) try(ctx context.Context, call func(context.Context, Generator[K]) error) error {
	n := len(r.members)
	first := int((r.turn.Add(1) - 1) % uint64(n))
	var resting []int
	var failures []error
	for step := 0; step < n+len(resting); step++ {
		i := (first + step) % n
		if step >= n {
			i = resting[step-n]
		} else if r.rests(i) {
			resting = append(resting, i)
			continue
		}
		err := r.ask(ctx, i, n-len(failures), call)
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
func (r *roundRobin[K]) rests(i int) bool {
	until := r.restUntil[i].Load()
	if until == 0 {
		return false
	}
	now := time.Since(r.start)
	return now < time.Duration(until) || !r.restUntil[i].CompareAndSwap(until, int64(now+shortestRest))
}

// ask makes the call on one of the members that are still untried.
func (r *roundRobin[K]) ask(ctx context.Context, i, untried int, call func(context.Context, Generator[K]) error) error {
	began, share := time.Since(r.start), ctx
	if deadline, ok := ctx.Deadline(); ok && untried > 1 {
		var cancel context.CancelFunc
		share, cancel = context.WithTimeout(ctx, time.Until(deadline)/time.Duration(untried))
		defer cancel()
	}
	err := call(share, r.members[i])
	switch {
	case err == nil && r.restUntil[i].Load() != 0:
		r.restUntil[i].Store(0)
	case err != nil && ctx.Err() == nil: // a caller who gave up is not the member's fault
		now := time.Since(r.start)
		r.restUntil[i].Store(int64(now + max(shortestRest, restFactor*(now-began))))
	}
	return err
}
