package convert_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

func TestConvertUnderLoad(t *testing.T) {
	usual := []string{"postgres/bigint", "mysql/binary", "mariadb/snowflake", "sqlite/binary"}
	eachConversion(t, usual, func(t *testing.T, server testdb.Engine, to convert.Target) {
		rows := 900
		if *exhaustive {
			rows = 6000
		}
		trial := newTrial(t, server, shop(rows), to)
		trial.pause /= 5
		trial.startWriters()
		trial.convert(trial.execute(nil))
		trial.verify(true)
		if outcome := trial.execute(nil)(false); outcome != convert.Unchanged {
			t.Errorf("a second run ended %s", outcome)
		}
	})
}

// onceAt returns a function that picks each distinct event of the given kinds once.
func onceAt(kinds ...convert.EventKind) func(convert.Event) bool {
	seen := map[string]bool{}
	return func(e convert.Event) bool {
		for _, kind := range kinds {
			if key := fmt.Sprint(e.Kind, e.Phase, e.Title); e.Kind == kind && !seen[key] {
				seen[key] = true
				return true
			}
		}
		return false
	}
}

// The run is stopped after each step's first batch, and again when the step's work
// is done but not yet in the journal. So every step is repeated.
func TestResumeAtEachStep(t *testing.T) {
	usual := []string{"postgres/binary", "mariadb/bigint", "sqlite/binary"}
	eachConversion(t, usual, func(t *testing.T, server testdb.Engine, to convert.Target) {
		trial := newTrial(t, server, usualShop(1500), to)
		trial.startWriters()
		trial.convert(trial.execute(onceAt(convert.Advanced, convert.Ended)))
		trial.verify(true)
	})
}

func TestAbortAtEachStep(t *testing.T) {
	usual := []string{"postgres/bigint", "mysql/binary"}
	eachConversion(t, usual, func(t *testing.T, server testdb.Engine, to convert.Target) {
		trial := newTrial(t, server, usualShop(150), to)
		trial.startWriters()
		trial.abortAtEachStep()
		trial.verify(false)
	})
}

func (t *trial) abortAtEachStep() {
	before := t.dump(t.tb)
	confirmed := t.options
	confirmed.Swap = true // as in the runs below: on MySQL it changes the steps
	plan, err := convert.Preview(t.tb.Context(), t.DB, t.request(), confirmed)
	must(t.tb, err)
	equalLines(t.tb, "the schema after a preview", t.dump(t.tb), before)
	for i, step := range plan.Steps {
		if step.Phase == convert.Finish {
			break
		}
		// A step is stopped after its first batch, or when its work is done
		// but not yet in the journal. The one that swaps is stopped as it starts.
		swaps := i+1 == len(plan.Steps) || plan.Steps[i+1].Phase == convert.Finish
		t.execute(func(e convert.Event) bool {
			return e.Step == i+1 && (swaps || e.Kind == convert.Advanced || e.Kind == convert.Ended)
		})(true)
		t.awaitWrites(writers)
		_, err := convert.Abort(t.tb.Context(), t.DB, t.request(), t.options)
		must(t.tb, err)
		equalLines(t.tb, "the schema after an abort at: "+step.Title, t.dump(t.tb), before)
	}
}

func TestNoAbortAfterTheSwap(t *testing.T) {
	t.Parallel()
	testdb.Each(t, []testdb.Engine{testdb.Postgres, testdb.MariaDB}, func(t *testing.T, server testdb.Engine) {
		trial := newTrial(t, server, usualShop(30), convert.BigInt)
		plan, err := convert.Preview(t.Context(), trial.DB, trial.request(), convert.Options{})
		must(t, err)
		// The swap has taken effect, and the journal does not say so yet.
		trial.execute(func(e convert.Event) bool {
			return e.Kind == convert.Ended && plan.Steps[e.Step].Phase == convert.Finish
		})(true)
		if _, err := convert.Abort(t.Context(), trial.DB, trial.request(), convert.Options{}); !errors.Is(err, convert.ErrSwapped) {
			t.Fatalf("Abort returned %v", err)
		}
		trial.fails(t, trial.request(), convert.Options{KeepOld: true}, "made without --keep-old")
		trial.convert(trial.execute(nil))
		trial.verify(true)
	})
}

// Each generated schema is converted under load, with interruptions. Some get a
// value that is no UUID, and must then be refused untouched.
func TestGeneratedSchemas(t *testing.T) {
	t.Parallel()
	schemas := 3
	if *exhaustive {
		schemas = 24
	}
	testdb.Each(t, testdb.All(), func(t *testing.T, server testdb.Engine) {
		for seed := range schemas {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				r := rand.New(rand.NewPCG(uint64(seed), uint64(len(server.Name))))
				to := []convert.Target{convert.BigInt, convert.Binary, convert.Snowflake}[seed%3]
				trial := newTrial(t, server, generate(r), to)
				if to == convert.Binary {
					trial.refusesMalformed()
				}
				trial.startWriters()
				once := onceAt(convert.Advanced, convert.Ended)
				trial.convert(trial.execute(func(e convert.Event) bool { return once(e) && r.IntN(8) == 0 }))
				trial.verify(true)
			})
		}
	})
}

// refusesMalformed checks that one key that is no UUID stops the conversion before it changes anything.
func (t *trial) refusesMalformed() {
	root := t.design.tables[0]
	table, key := t.engine.Quote(root.name), t.engine.Quote(root.primary[0])
	t.exec(t.tb, fmt.Sprintf("INSERT INTO %s (%s, v) VALUES ('not-a-uuid', 1)", table, key))
	t.refuses(t.tb, t.request(), "not-a-uuid")
	t.exec(t.tb, fmt.Sprintf("DELETE FROM %s WHERE %s = 'not-a-uuid'", table, key), "DELETE FROM fired")
}

// refuses checks that a conversion is refused with all the given phrases, and that the schema is untouched.
func (d *database) refuses(tb testing.TB, request convert.Request, phrases ...string) {
	tb.Helper()
	before := d.dump(tb)
	_, err := convert.Execute(tb.Context(), d.DB, request, convert.Options{Swap: true})
	if refused := new(convert.RefusedError); !errors.As(err, &refused) {
		tb.Fatalf("got %v, want a refusal", err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			tb.Errorf("the refusal lacks %q: %v", phrase, err)
		}
	}
	equalLines(tb, "the schema after a refusal", d.dump(tb), before)
}
