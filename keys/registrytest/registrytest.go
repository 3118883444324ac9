// Package registrytest checks a leasing [keys.Registry] of your own. Run it against the
// real server:
//
//	registrytest.Run(t, func(t *testing.T) registrytest.Opener {
//		return func(nodes keys.NodeRange) keys.Registry { return open(t.Name(), nodes) }
//	})
package registrytest

import (
	"errors"
	"testing"
	"time"

	"github.com/keywright/keywright/keys"
)

// An Opener returns a further handle on one namespace, held to the given nodes.
type Opener func(keys.NodeRange) keys.Registry

// Run checks a registry in parallel subtests. Each calls setUp once, for a
// namespace that nothing has used. Some wait a few seconds for a lease to expire.
func Run(t *testing.T, setUp func(*testing.T) Opener) {
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.run(&suite{T: t, open: setUp(t)})
		})
	}
}

type suite struct {
	*testing.T
	open Opener
}

const (
	briefly   = time.Second      // a lease that a check waits out
	long      = 10 * time.Minute // a lease that outlives a check
	maxExpiry = time.Minute      // how long a busy server may take over a brief lease
)

var oneNode = keys.NodeRange{First: 7, Count: 1}

// claim reserves the given time ahead, for a lease of the given life. Its lead
// admits every mark that a check makes, so that the floor shows what was stored.
func claim(ahead, life time.Duration) keys.Claim {
	now := time.Now()
	return keys.Claim{Now: now, Until: now.Add(ahead), MaxLead: 24 * time.Hour, Window: life}
}

func (s *suite) acquire(r keys.Registry, c keys.Claim) keys.Lease {
	s.Helper()
	l, err := r.Acquire(s.Context(), c)
	s.want(err, nil)
	return l
}

func (s *suite) extend(r keys.Registry, l keys.Lease, c keys.Claim) keys.Lease {
	s.Helper()
	l, err := r.Extend(s.Context(), l, c)
	s.want(err, nil)
	return l
}

// afterExpiry acquires as soon as the answer is no longer that all nodes are held.
func (s *suite) afterExpiry(r keys.Registry, lead time.Duration) (keys.Lease, error) {
	for deadline := time.Now().Add(maxExpiry); ; time.Sleep(100 * time.Millisecond) {
		c := claim(time.Minute, long)
		c.MaxLead = lead
		l, err := r.Acquire(s.Context(), c)
		if !errors.Is(err, keys.ErrNodesHeld) || time.Now().After(deadline) {
			return l, err
		}
	}
}

func (s *suite) want(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got the error %v, want %v", err, want)
	}
}

// covers checks that a mark is the wanted one, rounded up by less than a millisecond.
func (s *suite) covers(what string, got, want time.Time) {
	s.Helper()
	if over := got.Sub(want); over < 0 || over >= time.Millisecond {
		s.Fatalf("%s is %v, want %v", what, got.UTC(), want.UTC())
	}
}
