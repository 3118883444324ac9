package lease_test

import (
	"context"
	"testing"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/failover"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/lease/memstore"
)

// A stalledServer runs a function before it gives its first status.
type stalledServer struct {
	*memstore.Server
	meanwhile func()
}

func (s *stalledServer) Status(ctx context.Context) (failover.Status, error) {
	if f := s.meanwhile; f != nil {
		s.meanwhile = nil
		f()
	}
	return s.Server.Status(ctx)
}

// The caller's clock is right, but it was read before a wait for a connection.
func TestARequestThatWaitedThroughTheChangeLowersNoFence(t *testing.T) {
	withNodes(t, 1, func(t *testing.T, server *memstore.Server, r *lease.Registry) {
		var lost keys.Lease
		waiting, err := lease.New(&stalledServer{server, func() {
			time.Sleep(8 * time.Second)
			restore := server.Backup()
			lost = acquire(t, r, claimAhead(0), nil)
			restore()
			server.Start("second")
			server.SetClock(-30 * time.Second)
		}}, lease.Config{Nodes: keys.NodeRange{Count: 1}})
		if err != nil {
			t.Fatal(err)
		}
		if l := acquire(t, waiting, claimAhead(0), nil); l.Floor.Before(lost.Ceiling) {
			t.Errorf("the node is granted from %v, and a lost lease has it up to %v", l.Floor, lost.Ceiling)
		}
	})
}
