// Package memstore is a [lease.Store] in memory, for tests that run the
// generator and the protocol's rules on a simulated clock.
package memstore

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/keywright/keywright/keys/internal/lease"
)

// A Store is ready for use as its zero value.
type Store struct {
	mu       sync.Mutex
	header   lease.Header
	nodes    map[int]record
	revision int64
	ahead    time.Duration
}

type record struct {
	lease.Node
	expires time.Time
}

// SetClock puts the store's clock so far ahead of the true one.
func (s *Store) SetClock(ahead time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ahead = ahead
}

func (s *Store) now() time.Time { return time.Now().Add(s.ahead) }

// Backup returns a function that puts the records back as they are now, and so
// loses every write in between. Revisions stay new, as a real store's do.
func (s *Store) Backup() (restore func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	header, nodes := s.header, maps.Clone(s.nodes)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.header, s.nodes = header, maps.Clone(nodes)
	}
}

// Header implements [lease.Store].
func (s *Store) Header(context.Context) (lease.Header, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.header, nil
}

// SwapHeader implements [lease.Store].
func (s *Store) SwapHeader(_ context.Context, old, next lease.Header) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.header.Revision != old.Revision {
		return false, nil
	}
	s.revision++
	s.header, s.header.Revision = next, s.revision
	return true, nil
}

// Nodes implements [lease.Store].
func (s *Store) Nodes(context.Context, int, int) (lease.Snapshot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot := lease.Snapshot{Now: s.now()}
	for _, r := range s.nodes {
		r.Held = r.expires.After(snapshot.Now)
		snapshot.Nodes = append(snapshot.Nodes, r.Node)
	}
	return snapshot, nil
}

// SwapNode implements [lease.Store].
func (s *Store) SwapNode(_ context.Context, old, next lease.Node, life time.Duration) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.nodes[next.Number].Revision != old.Revision {
		return false, nil
	}
	if s.nodes == nil {
		s.nodes = map[int]record{}
	}
	s.revision++
	next.Revision = s.revision
	s.nodes[next.Number] = record{next, s.now().Add(life)}
	return true, nil
}
