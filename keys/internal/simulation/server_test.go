package simulation

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys/internal/failover"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/lease/memstore"
)

// A server is a store with a replica that lags. A failover loses every write
// since the replica last caught up.
type server struct {
	memstore.Store
	flaw flaw

	mu          sync.Mutex
	record      failover.Record
	revision    int64
	incarnation int
	restarted   time.Time // when, if this incarnation is a restore of the same server
	writes      int       // since the replica caught up

	restoreNodes  func()
	replicaRecord failover.Record
	// The times at which the last change was noticed, and one whose record is lost.
	// They are by this server's clock, which places the spare nodes.
	noticed, forgotten span
}

// A span lasts from the first status that showed a change until its record was written.
type span struct{ from, to time.Time }

func newServer(flaw flaw) *server {
	s := &server{flaw: flaw, revision: 1, record: failover.Record{Incarnation: "0", Revision: 1}}
	s.replicate()
	return s
}

func (s *server) replicate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.restoreNodes, s.replicaRecord, s.writes = s.Backup(), s.record, 0
}

// failOver returns how many writes of nodes were lost.
func (s *server) failOver(sameServer bool) (lost int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.record.Incarnation != s.replicaRecord.Incarnation {
		s.forgotten = s.noticed
	}
	s.noticed = span{}
	s.restoreNodes()
	s.record = s.replicaRecord
	if s.flaw != hidesFailover {
		s.incarnation++
	}
	s.restarted = time.Time{}
	if sameServer {
		s.restarted = time.Now()
	}
	lost, s.writes = s.writes, 0
	return lost
}

// sparesMayOverlap reports the case that the manual leaves out of the promise:
// the record of one change was lost, and the next was noticed almost at once or
// more than a window later.
func (s *server) sparesMayOverlap() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forgotten.to.IsZero() || s.noticed.to.IsZero() {
		return false
	}
	least, most := s.noticed.from.Sub(s.forgotten.to), s.noticed.to.Sub(s.forgotten.from)
	return least < window/6 || most > window
}

func (s *server) SwapNode(ctx context.Context, old, next lease.Node, life time.Duration) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	swapped, err := s.Store.SwapNode(ctx, old, next, life)
	if swapped {
		s.writes++
	}
	return swapped, err
}

func (s *server) Status(context.Context) (failover.Status, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := failover.Status{Record: s.record, Current: engine.Incarnation{ID: strconv.Itoa(s.incarnation), Now: time.Now()}}
	if status.Changed() {
		if s.noticed.from.IsZero() {
			s.noticed.from = time.Now()
		}
		status.RecordedEnd = time.Now()
		if !s.restarted.IsZero() {
			status.RecordedEnd = s.restarted
		}
	}
	return status, nil
}

func (s *server) SwapRecord(_ context.Context, old, next failover.Record) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.record.Revision != old.Revision {
		return false, nil
	}
	if s.flaw == keepsSpareStart {
		next.SpareStart = 0
	}
	if next.Incarnation != s.record.Incarnation {
		s.noticed.to = time.Now()
	}
	s.revision++
	s.record = next
	s.record.Revision = s.revision
	return true, nil
}
