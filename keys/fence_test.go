package keys_test

import (
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
	"github.com/keywright/keywright/keys/internal/lease/memstore"
	"github.com/keywright/keywright/sqltypes"
)

// withServer is withRig for a registry whose server can change.
func withServer(t *testing.T, nodes int, f func(*rig, *memstore.Server)) {
	withRig(t, nodes, func(r *rig) {
		server := memstore.NewServer()
		var err error
		r.Registry, err = lease.New(server, lease.Config{Nodes: keys.NodeRange{Count: nodes}, Pick: pickFirst})
		wantError(r, err, nil)
		f(r, server)
	})
}

func leadOf(id sqltypes.Snowflake) time.Duration { return time.Until(timeOf(id)).Round(time.Second) }

func TestKeysAboveAFenceComeBackToTheClock(t *testing.T) {
	withServer(t, 1, func(r *rig, server *memstore.Server) {
		server.Start("second")
		changed := time.Now()
		var g *keys.Snowflake
		r.takes(1100*time.Millisecond, func() { g = r.start(keys.SnowflakeConfig{}) })
		for _, at := range [][2]time.Duration{{2, 62}, {30, 76}, {60, 91}, {90, 106}, {122, 122}, {150, 150}} { // as in the comment of Fence
			time.Sleep(time.Until(changed.Add(at[0] * time.Second)))
			r.takes(0, func() {
				wantEqual(r, "the key's time", timeOf(r.next(g)).Sub(changed).Round(time.Second), at[1]*time.Second)
			})
			wantEqual(r, "the lead", g.Stats().Lead.Round(time.Second), (at[1]-at[0])*time.Second)
		}
		wantEqual(r, "the warnings", r.logged("after a fence"), 1)
		if n := r.requests.Load(); n > 40 {
			r.Errorf("it took %d requests", n)
		}
	})
}

func TestAHolderUsesItsOldTicksAndThenJumpsWithoutWaiting(t *testing.T) {
	for _, lost := range []bool{false, true} {
		withServer(t, 4, func(r *rig, server *memstore.Server) {
			restore := server.Backup()
			g := r.start(keys.SnowflakeConfig{})
			if lost {
				restore()
			}
			server.Start("second")
			var ids []sqltypes.Snowflake
			for i := range 1500 {
				r.takes(0, func() { ids = append(ids, r.next(g)) })
				wantError(r, g.Health(), nil)
				// The old ceiling is at 60 s. The change is noticed at 20 s, so the clock catches up at 142 s.
				if ahead := leadOf(ids[i]) > 0; ahead != (i > 600 && i <= 1410) && i != 1410 {
					r.Fatalf("after %d ms, the lead is %v", 100*i, leadOf(ids[i]))
				}
				time.Sleep(100 * time.Millisecond)
			}
			wantRising(r, ids...)
			wantEqual(r, "the count", g.Stats().Issued, 1500)
		})
	}
}

func TestKeysAboveAFenceSortByTimeWhateverTheClocks(t *testing.T) {
	withServer(t, 4, func(r *rig, server *memstore.Server) {
		server.Start("second")
		var generators []*keys.Snowflake
		for _, skew := range []time.Duration{0, 5 * time.Second, -20 * time.Second} {
			generators = append(generators, r.start(keys.SnowflakeConfig{Now: func() time.Time { return time.Now().Add(skew) }}))
			time.Sleep(3 * time.Second)
		}
		var ids []sqltypes.Snowflake
		for i := range 300 {
			ids = append(ids, r.next(generators[(300-i)%3]))
			time.Sleep(10 * time.Millisecond)
		}
		wantRising(r, ids...)
	})
}

func TestTheOnlyNodeChangesHandsAboveAFence(t *testing.T) {
	withServer(t, 1, func(r *rig, server *memstore.Server) {
		server.Start("first")
		wantError(r, r.start(keys.SnowflakeConfig{}).Close(), nil)
		time.Sleep(400 * time.Millisecond)
		var ids []sqltypes.Snowflake
		for range 200 {
			r.takes(0, func() {
				g := r.start(keys.SnowflakeConfig{})
				ids = append(ids, r.fill(g, 5000)...)
				wantError(r, g.Close(), nil)
			})
			time.Sleep(700 * time.Millisecond)
		}
		wantRising(r, ids...)
	})
}

func TestLongTicksFailNoCallAboveAFence(t *testing.T) {
	withServer(t, 1, func(r *rig, server *memstore.Server) {
		server.Start("second")
		layout := keys.Layout{Epoch: narrow.Epoch, Tick: 10 * time.Second, TimeBits: 40, NodeBits: 1, SequenceBits: 2}
		wantRising(r, r.fill(r.start(keys.SnowflakeConfig{Layout: layout}), 100)...)
	})
}

func TestAGeneratorThatMayNotLeadWaitsForTheFence(t *testing.T) {
	withServer(t, 4, func(r *rig, server *memstore.Server) {
		config := keys.SnowflakeConfig{MaxLead: -1, FreshNode: true}
		running := r.start(config)
		server.Start("second")
		time.Sleep(61 * time.Second) // it noticed at 20 s, so the fence is at 81 s
		if err := r.fails(r.Context(), running, 0, keys.ErrUnavailable); !strings.Contains(err.Error(), "restarted or changed") {
			r.Errorf("the error does not name the cause: %v", err)
		}
		var late *keys.Snowflake
		r.takes(20*time.Second+time.Millisecond, func() { late = r.start(config) })
		for _, g := range []*keys.Snowflake{running, late} {
			r.takes(0, func() { wantEqual(r, "the key's time", timeOf(r.next(g)), time.Now().UTC()) })
		}
		wantEqual(r, "the first node", running.Node(), 0)
	})
}

func TestObserveTakesAKeyFromAboveAFenceThatItHasNotHeardOf(t *testing.T) {
	withServer(t, 4, func(r *rig, server *memstore.Server) {
		old := r.start(keys.SnowflakeConfig{})
		server.Start("second")
		young := r.start(keys.SnowflakeConfig{})
		for range 150 {
			question := r.next(young)
			wantError(r, old.Observe(question), nil)
			answer := r.next(old)
			wantError(r, young.Observe(answer), nil)
			wantRising(r, question, answer, r.next(young))
			time.Sleep(time.Second)
		}
		wantEqual(r, "the lead in the end", leadOf(r.next(old)), 0)
		beyond, err := keys.Layout{}.Encode(keys.Parts{Time: time.Now().Add(63 * time.Second)})
		wantError(r, err, nil)
		wantError(r, old.Observe(beyond), keys.ErrClockBehind)
	})
}

func TestAClockThatIsAheadRenewsSooner(t *testing.T) {
	withServer(t, 1, func(r *rig, _ *memstore.Server) {
		r.step(55 * time.Second) // so the horizon leaves it 6 s
		g := r.start(keys.SnowflakeConfig{})
		for range 60 {
			time.Sleep(time.Second)
			if left := g.Stats().ReservationLeft; left < 4*time.Second || left > 6*time.Second {
				r.Fatalf("%v is reserved", left)
			}
		}
	})
}
