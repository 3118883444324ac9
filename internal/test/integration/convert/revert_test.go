package convert_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// eachWayBack is eachConversion for the conversions that can keep their old tables.
func eachWayBack(t *testing.T, usual []string, f func(*testing.T, testdb.Engine, convert.Target)) {
	t.Helper()
	eachConversion(t, usual, func(t *testing.T, server testdb.Engine, to convert.Target) {
		if server != testdb.SQLite && to != convert.Snowflake {
			f(t, server, to)
		}
	})
}

// Each step of the way there and of the way back is interrupted, while the writers go on.
func TestRevertAtEachStep(t *testing.T) {
	eachWayBack(t, []string{"postgres/binary", "mariadb/binary"}, func(t *testing.T, server testdb.Engine, to convert.Target) {
		trial := newTrial(t, server, usualShop(300), to)
		trial.options.KeepOld = true
		trial.startWriters()
		trial.convert(trial.execute(onceAt(convert.Ended)))
		trial.goBack(trial.execute(onceAt(convert.Ended)), true)
		trial.verify(false)
	})
}

func TestKillOnTheWayBack(t *testing.T) {
	eachWayBack(t, nil, func(t *testing.T, server testdb.Engine, to convert.Target) {
		trial := newTrial(t, server, usualShop(300), to)
		trial.options.KeepOld = true
		trial.startWriters()
		k := trial.killAtEachStep()
		trial.goBack(k.run, true)
		trial.convert(trial.execute(nil))
		trial.goBack(k.run, false)
		trial.verify(true)
	})
}

// The writers fight over a few rows, at every isolation level, and dwell in each step. Their
// order is unknown, so the rows that they leave just before each swap must be there just after it.
func TestContendedWritersInEveryPhase(t *testing.T) {
	eachWayBack(t, []string{"postgres/bigint", "mysql/bigint"}, func(t *testing.T, server testdb.Engine, to convert.Target) {
		trial := newTrial(t, server, shop(40), to)
		if to == convert.Binary { // its rows read otherwise after the swap
			trial = newTrial(t, server, generate(rand.New(rand.NewPCG(1, 2))), convert.BigInt)
		}
		trial.contend()
	})
}

// contend converts and reverts under such writers, and then stops them.
func (t *trial) contend() {
	t.options.KeepOld, t.contended, t.pause = true, true, t.pause/5
	t.startWriters()
	t.convert(t.execute(t.dwell()))
	t.goBack(t.execute(t.dwell()), true)
	t.stopWriters()
}

// hasSameRows checks that a follower has the rows of the trial's database.
func (t *trial) hasSameRows(name string, follower *database) {
	t.tb.Helper()
	for _, query := range t.queries() {
		equalLines(t.tb, "on the "+name+", "+query, follower.lines(t.tb, query), t.lines(t.tb, query+" /* at the end */"))
	}
}

// dwell returns an observer that lets the writers work after each step, and compares the rows across each swap.
func (t *trial) dwell() func(convert.Event) bool {
	var before []string
	rows := func() (all []string) {
		for _, query := range t.queries() {
			all = append(append(all, query), t.lines(t.tb, query+" /* "+t.action+strings.Repeat(" ", min(1, len(before)))+" */")...)
		}
		return all
	}
	return func(e convert.Event) bool {
		switch swaps := e.Title == "Swap the tables"; {
		case swaps && e.Kind == convert.Started:
			t.hold()
			before = nil
			before = rows()
		case swaps && e.Kind == convert.Ended:
			equalLines(t.tb, "the rows after the swap", rows(), before)
			t.release()
		case e.Kind == convert.Ended && !strings.HasPrefix(e.Title, "Give the "):
			t.release()
			t.awaitWrites(map[bool]int64{false: 20, true: 200}[*exhaustive || strings.HasPrefix(e.Title, "Prove")])
		}
		return false
	}
}

func TestRevertIsRefusedWhileAValueDoesNotFit(t *testing.T) {
	onServers(t, func(t *testing.T, db *database) {
		before, revert := db.dump(t), func() error {
			_, err := convert.Revert(t.Context(), db.DB, widening("a"), convert.Options{})
			return err
		}
		if err := revert(); !errors.Is(err, convert.ErrNotKept) {
			t.Fatalf("got %v", err)
		}
		// The first wide key comes before the old tables are in step, and the second after.
		db.run(t, widening("a"), convert.Options{KeepOld: true, Observe: func(e convert.Event) {
			if e.Title == "Swap the tables" && e.Kind == convert.Ended {
				db.exec(t, "INSERT INTO a VALUES (5000000000, 2)")
			}
		}}, convert.Converted)
		db.hasState(t, "kept")
		refused := func() {
			t.Helper()
			if err := revert(); err == nil || !strings.Contains(err.Error(), "cannot hold") {
				t.Fatalf("got %v", err)
			}
		}
		refused()
		db.exec(t, "UPDATE a SET id = 2 WHERE n = 2", "INSERT INTO other VALUES (1)", "INSERT INTO b VALUES (2, 2, 1)")
		db.run(t, widening("a"), convert.Options{}, convert.Converted)
		db.exec(t, "INSERT INTO a VALUES (6000000000, 3)", "UPDATE b SET a_id = 6000000000, other_id = NULL WHERE id = 2", "DELETE FROM other")
		refused()
		db.exec(t, "INSERT INTO a VALUES (7000000000, 4)", "UPDATE b SET a_id = 2 WHERE id = 2", "DELETE FROM a WHERE n > 2")
		must(t, revert())
		db.want(t, "SELECT concat(sum(a.id), ' ', sum(a_id), ' ', count(other_id)) FROM a JOIN b ON a_id = a.id", "3 3 0")
		equalLines(t, "the schema", db.dump(t), before)
	})
}

func TestFinishDropsTheKeptTables(t *testing.T) {
	eachWayBack(t, []string{"postgres/bigint", "mysql/bigint"}, func(t *testing.T, server testdb.Engine, to convert.Target) {
		trial := newTrial(t, server, usualShop(30), to)
		trial.options.KeepOld = true
		trial.startWriters()
		trial.convert(trial.execute(nil))
		trial.goBack(trial.execute(onceAt(convert.Ended)), false)
		trial.verify(true)
	})
}
