package deployments_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys/sequence"
)

// counters remembers the numbers that each counter of a database gave.
type counters struct {
	db   *sql.DB
	seen map[string]ledger[int64]
}

func newCounters(db *sql.DB) *counters { return &counters{db, map[string]ledger[int64]{}} }

// start starts n processes on a counter, which each take 100 numbers.
func (c *counters) start(t *testing.T, config sequence.Config, n int) (last *sequence.Sequence) {
	t.Helper()
	if c.seen[config.Name] == nil {
		c.seen[config.Name] = ledger[int64]{}
	}
	for range n {
		last = open(t, c.db, config)
		c.seen[config.Name].draw(t, last, 100)
	}
	return last
}

// dropConnections closes those to a server that is gone, as an application would have.
func dropConnections(db *sql.DB) {
	db.SetMaxIdleConns(0)
	db.SetMaxIdleConns(2)
}

func theDefaultGap(t *testing.T, db *sql.DB) (during, after func(*testing.T)) {
	c, steady, busy := newCounters(db), sequence.Config{Name: "steady"}, sequence.Config{Name: "busy"}
	running, burst := c.start(t, steady, 1), open(t, db, busy)
	// The lost commits take more than the least gap, but no faster than those before.
	fill := func(t *testing.T) (highest int64) {
		numbers := make([]int64, 500_000)
		for range 4 {
			must(t, burst.Fill(t.Context(), numbers))
		}
		return numbers[len(numbers)-1]
	}
	highest := fill(t)
	during = func(t *testing.T) {
		c.seen[steady.Name].draw(t, running, 400)
		c.start(t, sequence.Config{Name: "lost whole"}, 1)
		highest = fill(t)
	}
	return during, func(t *testing.T) {
		c.start(t, steady, 1)
		c.seen[steady.Name].draw(t, running, 400)
		c.start(t, sequence.Config{Name: "lost whole"}, 1)
		if n, err := open(t, db, busy).Next(t.Context()); err != nil || n <= highest {
			t.Errorf("the busy counter had reached %d, and gave %d, %v", highest, n, err)
		}
	}
}

func TestOneBackupRestoredFourTimesRepeatsNoNumber(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"postgres", "mariadb", "mysql"} {
		t.Run(name, func(t *testing.T) {
			if name != "postgres" && !*long {
				t.Skip("it starts slowly; run it with -long")
			}
			t.Parallel()
			server := testdb.Private(t, name)
			c := newCounters(migrated(t, server.Engine().DSN(t)))
			tickets, blocks := sequence.Config{Name: "tickets"}, sequence.Config{Name: "blocks", Block: 1000}
			c.start(t, tickets, 1)
			c.start(t, blocks, 1)
			server.Backup(t)
			for round := range 5 {
				if round > 0 {
					server.Restore(t)
					dropConnections(c.db)
				}
				c.start(t, tickets, 20)
				c.start(t, blocks, 20)
			}
		})
	}
}

// The replica hears nothing of two restarts, nor of the skips that followed them.
func TestLostSkipsRepeatNoNumber(t *testing.T) {
	t.Parallel()
	pair := testdb.PrivatePair(t, "postgres")
	c, config := newCounters(migrated(t, pair.Engine().DSN(t))), sequence.Config{Name: "t"}
	running := c.start(t, config, 1)
	pair.Cut(t)
	var highest int64
	for _, change := range []func(testing.TB){pair.Primary.Restart, pair.Primary.Restart, pair.Failover} {
		change(t)
		dropConnections(c.db)
		c.start(t, config, 1)
		numbers := c.seen[config.Name].draw(t, running, 100)
		if numbers[0] <= highest {
			t.Fatalf("it went back from %d to %d, and will get there again", highest, numbers[0])
		}
		highest = numbers[99]
	}
}

func TestAnIdleSequenceKeepsItsNoteFresh(t *testing.T) {
	if !*long {
		t.Skip("it waits for a minute; run it with -long")
	}
	t.Parallel()
	db := migrated(t, testdb.Postgres.DSN(t))
	open(t, db, sequence.Config{Name: "t"})
	const noted = "SELECT noted_us FROM keywright_sequence_notes"
	first := number(t, db, noted)
	time.Sleep(30 * time.Second)
	eventually(t, "a later note", func() bool { return number(t, db, noted) > first })
	if n := number(t, db, "SELECT reserved FROM keywright_sequences"); n != 0 {
		t.Errorf("it reserved %d numbers", n)
	}
}
