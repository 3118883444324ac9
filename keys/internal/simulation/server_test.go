package simulation

import (
	"context"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/keywright/keywright/keys/internal/failover"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/lease/memstore"
)

// serverError is how far a server's clock is from the true time at most. So two
// servers differ by up to the second that the manual allows.
const serverError = 500 * time.Millisecond

// A server counts its writes of nodes, and has the flaws that belong to a store.
type server struct {
	*memstore.Server
	flaw   flaw
	writes atomic.Int64
}

// A backup is a replica's state too.
type backup struct {
	restore func()
	writes  int64
}

func (w *world) backUp() {
	w.backups = append(w.backups, backup{w.server.Backup(), w.server.writes.Load()})
}

// maybeFailOver takes a backup, or goes back to any of the earlier ones.
func (w *world) maybeFailOver() {
	synctest.Wait()
	switch {
	case w.failoverChance == 0:
	case w.chance(8):
		w.backUp()
	case w.chance(w.failoverChance):
		b := w.backups[len(w.backups)-1]
		if w.chance(30) {
			b = w.backups[w.random.IntN(len(w.backups))]
		}
		b.restore()
		w.tally.failovers++
		w.tally.lostWrites += int(max(w.server.writes.Swap(b.writes)-b.writes, 0))
		w.changeServer()
	}
}

func (w *world) changeServer() {
	switch {
	case w.flaw == hidesFailover:
	case w.chance(15):
		w.server.Reload()
	default:
		w.server.Start([]string{"first", "second"}[w.random.IntN(2)])
		w.server.SetClock(time.Duration(w.random.IntN(3)-1) * serverError)
	}
}

func (s *server) SwapNode(ctx context.Context, old, next lease.Node, life time.Duration) (bool, error) {
	swapped, err := s.Server.SwapNode(ctx, old, next, life)
	if swapped {
		s.writes.Add(1)
	}
	return swapped, err
}

func (s *server) Status(ctx context.Context) (failover.Status, error) {
	status, err := s.Server.Status(ctx)
	switch changed := &status.Record.ChangedAt; {
	case s.flaw == noFence:
		*changed = time.Time{}
	case s.flaw == noHorizon && !status.Changed():
		status.Current.Now = status.Current.Now.Add(farAhead)
	case s.flaw == noClockError && !changed.IsZero():
		*changed = changed.Add(-time.Second)
	}
	return status, err
}

func (s *server) RaiseReach(ctx context.Context, least time.Duration) (time.Duration, error) {
	if s.flaw == forgetsReach {
		return least, nil
	}
	return s.Server.RaiseReach(ctx, least)
}

// An unaskingStore answers the status after a swap with the one from before it.
type unaskingStore struct {
	lease.FailoverStore
	last    failover.Status
	swapped bool
}

func (s *unaskingStore) SwapNode(ctx context.Context, old, next lease.Node, life time.Duration) (swapped bool, err error) {
	s.swapped, err = s.FailoverStore.SwapNode(ctx, old, next, life)
	return s.swapped, err
}

func (s *unaskingStore) Status(ctx context.Context) (_ failover.Status, err error) {
	if !s.swapped {
		s.last, err = s.FailoverStore.Status(ctx)
	}
	s.swapped = false
	return s.last, err
}
