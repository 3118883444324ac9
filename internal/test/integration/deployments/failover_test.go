package deployments_test

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/sqltypes"
)

// A loss is a server that loses every commit between begin and end.
type loss struct {
	engine     testdb.Engine
	begin, end func(testing.TB)
}

func promotion(t *testing.T, name string) loss {
	pair := testdb.PrivatePair(t, name)
	return loss{pair.Engine(), pair.Cut, pair.Failover}
}

func restore(t *testing.T, name string) loss {
	server := testdb.Private(t, name)
	return loss{server.Engine(), server.Backup, server.Restore}
}

// A scenario sets itself up before the loss, and returns what to do during and after it.
type scenario func(t *testing.T, db *sql.DB) (during, after func(*testing.T))

// TestLostCommits runs all scenarios through one loss, since servers are slow to start.
func TestLostCommits(t *testing.T) {
	scenarios := map[string]scenario{
		"lost leases":             lostLeases,
		"a range of one":          lostLeaseOfTheOnlyNode,
		"the default gap":         theDefaultGap,
		"a gap that covers":       gapCoversTheLoss,
		"a gap that is too small": gapIsTooSmall,
		"an overtaken process":    overtakenProcess,
		"a lost raise to Above":   lostRaiseToAbove,
	}
	for name, start := range map[string]func(*testing.T) loss{
		"postgres replica": func(t *testing.T) loss { return promotion(t, "postgres") },
		"mysql replica":    func(t *testing.T) loss { return promotion(t, "mysql") },
		"postgres restore": func(t *testing.T) loss { return restore(t, "postgres") },
		"mysql restore":    func(t *testing.T) loss { return restore(t, "mysql") },
		"mariadb restore":  func(t *testing.T) loss { return restore(t, "mariadb") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := start(t)
			db := migrated(t, l.engine.DSN(t))
			var during []func(*testing.T)
			after := map[string]func(*testing.T){}
			for name, setUp := range scenarios {
				d, a := setUp(t, db)
				during, after[name] = append(during, d), a
			}
			l.begin(t)
			for _, f := range during {
				f(t)
			}
			l.end(t)
			dropConnections(db)
			for name, f := range after {
				t.Run(name, f)
			}
		})
	}
}

// longTicks makes two generators on one node collide at once.
var longTicks = keys.Layout{Epoch: time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), Tick: time.Second, TimeBits: 33, NodeBits: 10, SequenceBits: 20}

func lostLeases(t *testing.T, db *sql.DB) (during, after func(*testing.T)) {
	config := keys.SnowflakeConfig{Registry: fromNode0(t, db), Layout: longTicks, Window: 10 * time.Minute}
	var generators []*keys.Snowflake
	startFive := func(*testing.T) {
		for range 5 {
			generators = append(generators, generator(t, config))
		}
	}
	// Were the newcomers made to wait, it would be for ten minutes.
	return startFive, func(t *testing.T) {
		startFive(t)
		seen := ledger[sqltypes.Snowflake]{}
		for range 3 {
			for _, g := range generators {
				seen.draw(t, g, 120)
			}
		}
	}
}

func lostLeaseOfTheOnlyNode(t *testing.T, db *sql.DB) (during, after func(*testing.T)) {
	r := registry(t, db, sqlregistry.Config{Namespace: "one", Nodes: keys.NodeRange{Count: 1}})
	claim := func() keys.Claim {
		return keys.Claim{Now: time.Now(), Until: time.Now().Add(5 * time.Minute), Window: 5 * time.Minute}
	}
	var lost keys.Lease
	during = func(t *testing.T) {
		var err error
		lost, err = r.Acquire(t.Context(), claim())
		must(t, err)
	}
	return during, func(t *testing.T) {
		if _, err := r.Extend(t.Context(), lost, claim()); !errors.Is(err, keys.ErrLeaseLost) {
			t.Errorf("extending the lost lease gave %v", err)
		}
		if l, err := r.Acquire(t.Context(), claim()); err != nil || !l.Floor.After(lost.Ceiling) {
			t.Errorf("acquiring its node, which is in use up to %v, gave %+v, %v", lost.Ceiling, l, err)
		}
	}
}

func gapCoversTheLoss(t *testing.T, db *sql.DB) (during, after func(*testing.T)) {
	config := sequence.Config{Name: "covered", Stride: 2, FailoverGap: 1000}
	seen := ledger[int64]{}
	old, idle := open(t, db, config), open(t, db, config)
	if first := seen.draw(t, old, 10)[0]; first != 2 {
		t.Errorf("the first number is %d, want 2", first)
	}
	// This counter is lost whole.
	late, lateSeen := sequence.Config{Name: "late", FailoverGap: 1000}, ledger[int64]{}
	during = func(t *testing.T) {
		seen.draw(t, old, 1000)
		lateSeen.draw(t, open(t, db, late), 1000)
	}
	return during, func(t *testing.T) {
		// The idle process has seen nothing that was lost, and comes first.
		for i, s := range []*sequence.Sequence{idle, open(t, db, config), old} {
			if got, want := seen.draw(t, s, 1)[0], int64(2022+2*i); got != want {
				t.Errorf("got %d, want %d: the gap is skipped once", got, want)
			}
		}
		lateSeen.draw(t, open(t, db, late), 10)
	}
}

func lostRaiseToAbove(t *testing.T, db *sql.DB) (during, after func(*testing.T)) {
	seen := ledger[int64]{}
	seen.draw(t, open(t, db, sequence.Config{Name: "raised"}), 5)
	config := sequence.Config{Name: "raised", Above: 5000, FailoverGap: 1000}
	draw := func(t *testing.T) { seen.draw(t, open(t, db, config), 10) }
	return draw, draw
}

func gapIsTooSmall(t *testing.T, db *sql.DB) (during, after func(*testing.T)) {
	config := sequence.Config{Name: "uncovered", FailoverGap: 10}
	seen := ledger[int64]{}
	old := open(t, db, config)
	return func(t *testing.T) { seen.draw(t, old, 11) }, func(t *testing.T) {
		wantRewound(t, old)
		seen.draw(t, open(t, db, config), 100) // the old process has raised the counter
		wantRewound(t, old)
	}
}

func overtakenProcess(t *testing.T, db *sql.DB) (during, after func(*testing.T)) {
	config := sequence.Config{Name: "overtaken", FailoverGap: -1}
	slow, unaffected := open(t, db, config), open(t, db, config)
	return func(t *testing.T) { ledger[int64]{}.draw(t, slow, 100) }, func(t *testing.T) {
		ledger[int64]{}.draw(t, open(t, db, config), 5000)
		wantRewound(t, slow)
		ledger[int64]{}.draw(t, unaffected, 1)
	}
}

func wantRewound(t *testing.T, s *sequence.Sequence) {
	t.Helper()
	if n, err := s.Next(t.Context()); !errors.Is(err, sequence.ErrRewound) {
		t.Errorf("got %d and %v, want ErrRewound", n, err)
	}
	if err := s.Health(); !errors.Is(err, sequence.ErrRewound) {
		t.Errorf("Health returned %v, want ErrRewound", err)
	}
}

// The holders find that their leases are gone, and all acquire again. Each must
// keep off the ticks that the others still use.
func TestHoldersAcquireAgainAfterARestore(t *testing.T) {
	t.Parallel()
	l := restore(t, "postgres")
	db := migrated(t, l.engine.DSN(t))
	config := keys.SnowflakeConfig{Registry: fromNode0(t, db), Layout: longTicks, Window: 15 * time.Second, MaxWait: time.Minute}
	l.begin(t)
	var holders []*keys.Snowflake
	for range 5 {
		holders = append(holders, generator(t, config))
	}
	l.end(t)
	seen := ledger[sqltypes.Snowflake]{}
	eventually(t, "every holder to find its lease gone", func() bool {
		moved := 0
		for _, g := range holders {
			seen.draw(t, g, 5)
			if g.Stats().LeaseLosses > 0 {
				moved++
			}
		}
		return moved == len(holders)
	})
}

func TestARestartCostsNothing(t *testing.T) {
	for _, name := range []string{"postgres", "mariadb"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testdb.Private(t, name)
			db := migrated(t, server.Engine().DSN(t))
			r := registry(t, db, sqlregistry.Config{})
			claim := keys.Claim{Now: time.Now(), Until: time.Now().Add(time.Hour), Window: time.Hour}
			held, err := r.Acquire(t.Context(), claim)
			must(t, err)
			noGap := sequence.Config{Name: "t", FailoverGap: -1}
			tickets, seen := open(t, db, noGap), ledger[int64]{}
			// A new record on the same server leads to a note too. That is no rewind.
			testdb.Exec(t, db, "UPDATE keywright_server SET revision = 2")
			open(t, db, noGap)
			seen.draw(t, tickets, 3)

			server.Kill(t)
			if _, err := tickets.Next(t.Context()); !errors.Is(err, keys.ErrUnavailable) || tickets.Health() == nil {
				t.Errorf("without a server, got %v and the health %v", err, tickets.Health())
			}
			server.Restart(t)
			eventually(t, "health without any caller", func() bool { return tickets.Health() == nil })
			if got := seen.draw(t, tickets, 1)[0]; got != 4 || tickets.Stats().Issued != 4 {
				t.Errorf("the next number is %d, and the stats are %+v", got, tickets.Stats())
			}

			claim.Now = time.Now()
			_, err = r.Extend(t.Context(), held, claim)
			must(t, err)
			startsWithFewNodes(t, db)
		})
	}
}
