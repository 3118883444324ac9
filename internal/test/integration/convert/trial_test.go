package convert_test

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// A trial is a database with a design, its writers, and a conversion to run on it.
type trial struct {
	*database
	tb     testing.TB
	server testdb.Engine
	design *design
	to     convert.Target

	// pause is each writer's rest between writes.
	pause   time.Duration
	writers []*writer
	// stopWriters returns when they have all stopped.
	stopWriters     func()
	writes, retried atomic.Int64
	// gate is held by each write, and by hold.
	gate sync.RWMutex
	held bool
	// deployed says that the writers are the release for the new key. They then
	// bind UUIDs as bytes, and never use the counter.
	deployed bool
	// contended makes the writers share their rows. Their records can then not be replayed.
	contended bool

	// options are those of each run, and flags say the same to the command.
	options convert.Options
	flags   []string
	// action is what the next run does: "execute", "revert" or "finish".
	action string
}

// newTrial creates and fills the design's tables with the old type of key.
func newTrial(tb testing.TB, server testdb.Engine, d *design, to convert.Target) *trial {
	tb.Helper()
	return newTrialIn(tb, newDatabase(tb, server), server, d, to)
}

// newTrialIn is newTrial in a given empty database. Only the twin goes on the server.
func newTrialIn(tb testing.TB, db *database, server testdb.Engine, d *design, to convert.Target) *trial {
	tb.Helper()
	t := &trial{database: db, tb: tb, server: server, design: d, to: to, pause: 15 * time.Millisecond, stopWriters: func() {}, action: "execute"}
	t.build(db, false)
	if root, e := d.tables[0], db.engine; to != convert.Binary {
		name := e.Quote(root.name)
		switch e {
		case engine.Postgres:
			_, err := db.ExecContext(tb.Context(), "SELECT setval(pg_get_serial_sequence($1, $2), $3)", name, root.primary[0], firstCounted)
			must(tb, err)
		case engine.SQLite:
			db.exec(tb, fmt.Sprint("UPDATE sqlite_sequence SET seq = ", firstCounted))
		default:
			db.exec(tb, fmt.Sprint("ALTER TABLE ", name, " AUTO_INCREMENT = ", firstCounted))
		}
	}
	return t
}

func (t *trial) build(db *database, converted bool) {
	t.tb.Helper()
	tables, rest := t.design.create(db.engine, t.to, converted)
	db.exec(t.tb, tables...)
	for _, table := range t.design.inOrder() {
		for _, w := range t.design.seed(db.engine, table) {
			_, err := db.ExecContext(t.tb.Context(), db.engine.Bind(w.sql), w.args(db.engine, t.to, converted)...)
			must(t.tb, err)
		}
	}
	db.exec(t.tb, rest...)
}

// request names the design's references. Its other columns hold the key's numbers
// too, so whether they look like references depends on how far the writers have got.
func (t *trial) request() convert.Request {
	return convert.Request{Table: t.design.tables[0].name, To: t.to, Also: t.design.also, Not: []string{"*"}}
}

// startWriters returns once the writers are at work.
func (t *trial) startWriters() {
	ctx, cancel := context.WithCancel(context.Background())
	var group errgroup.Group
	for n := range writers {
		w := &writer{trial: t, number: n, random: rand.New(rand.NewPCG(uint64(n), uint64(t.design.rows))), version: int64(firstCounted + n)}
		t.writers = append(t.writers, w)
		group.Go(func() error {
			err := w.run(ctx)
			if err != nil {
				t.tb.Errorf("a write failed: %v", err)
			}
			return err
		})
	}
	t.stopWriters = sync.OnceFunc(func() {
		cancel()
		t.release()
		_ = group.Wait() // reported above
	})
	t.tb.Cleanup(t.stopWriters)
	t.awaitWrites(writers)
}

// awaitWrites returns when the writers have sent some more statements, unless they are held.
func (t *trial) awaitWrites(n int64) {
	t.tb.Helper()
	goal := t.writes.Load() + n
	eventually(t.tb, "the application writes", func() bool { return t.held || t.writers == nil || t.tb.Failed() || t.writes.Load() >= goal })
}

// hold stops the writers between two writes, until release.
func (t *trial) hold() {
	if !t.held {
		t.gate.Lock()
		t.held = true
	}
}

func (t *trial) release() {
	if t.held {
		t.held = false
		t.gate.Unlock()
	}
}

// A runner runs the conversion once. It returns no outcome if it was interrupted on purpose.
type runner func(confirmSwap bool) convert.Outcome

// convert runs the conversion until it is done, and deploys when it is told to.
func (t *trial) convert(run runner) {
	t.tb.Helper()
	for confirm := false; !t.tb.Failed(); t.awaitWrites(writers) {
		switch run(confirm) {
		case convert.Paused:
			if t.deployed || confirm && t.to != convert.Snowflake {
				t.tb.Fatal("the run paused although the swap was confirmed")
			}
			t.hold()
			t.deployed, confirm = true, true
			if t.to == convert.Snowflake { // this release works before the swap too
				t.release()
			}
		case convert.Converted, convert.Unchanged:
			t.release()
			t.awaitWrites(10 * writers)
			return
		}
	}
}

// goBack reverts a conversion that has kept the old tables, or else finishes it.
func (t *trial) goBack(run runner, revert bool) {
	t.tb.Helper()
	want := map[bool]convert.Outcome{false: convert.Finished, true: convert.Reverted}[revert]
	t.action = map[bool]string{false: "finish", true: "revert"}[revert]
	if revert && t.deployed { // the old release comes back
		t.hold()
		t.deployed = false
	}
	for outcome := run(false); outcome != want; outcome = run(false) {
		if t.awaitWrites(writers); outcome != "" || t.tb.Failed() {
			t.tb.Fatalf("the run ended %q, want %s", outcome, want)
		}
	}
	t.action = "execute"
	t.release()
	t.awaitWrites(10 * writers)
}

var actions = map[string]func(context.Context, *sql.DB, convert.Request, convert.Options) (*convert.Result, error){
	"execute": convert.Execute, "revert": convert.Revert, "finish": convert.DropKept,
}

// execute returns a runner that is interrupted at the events that stop picks. Stop may be nil.
func (t *trial) execute(stop func(convert.Event) bool) runner {
	return func(confirm bool) convert.Outcome {
		t.tb.Helper()
		ctx, cancel := context.WithCancel(t.tb.Context())
		defer cancel()
		options := t.options
		options.Swap, options.Observe = confirm, func(e convert.Event) {
			if stop != nil && ctx.Err() == nil && stop(e) {
				cancel()
			}
		}
		result, err := actions[t.action](ctx, t.DB, t.request(), options)
		if err != nil && ctx.Err() != nil {
			return ""
		}
		must(t.tb, err)
		return result.Outcome
	}
}

// verify stops the writers, replays their records on a twin with the old or the
// new type of key, and compares the two databases. It returns the twin.
func (t *trial) verify(converted bool) *database {
	t.tb.Helper()
	t.stopWriters()
	twin := newDatabase(t.tb, t.server)
	t.build(twin, converted)
	var replay sql.TxOptions
	if twin.engine.Name == "mysql" {
		// Every conversion on the server would wait for a transaction with a snapshot.
		replay.Isolation = sql.LevelReadCommitted
	}
	tx, err := twin.BeginTx(t.tb.Context(), &replay)
	must(t.tb, err)
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	committed := 0
	for _, writer := range t.writers {
		for _, w := range writer.record {
			run := w.run
			if w.failed != nil {
				run = w.runIn
			}
			affected, err := run(t.tb.Context(), tx, twin.engine, t.to, converted)
			if (err == nil) != (w.failed == nil) {
				t.tb.Fatalf("%s %v: the writer got the error %v, and the twin %v", w.sql, w.cells, w.failed, err)
			}
			if affected != w.affected {
				t.tb.Fatalf("%s %v: it affected %d rows, and %d on the twin", w.sql, w.cells, w.affected, affected)
			}
			committed += int(w.affected)
		}
	}
	must(t.tb, tx.Commit())
	t.tb.Logf("%d transactions changed or counted %d rows, and %d met an error that can be retried", t.writes.Load(), committed, t.retried.Load())
	t.compare(t.database, twin)
	return twin
}

// compare checks that two databases have the same schema, and the same rows in each table and view.
func (t *trial) compare(got, want *database) {
	t.tb.Helper()
	equalLines(t.tb, "the schema", got.dump(t.tb), want.dump(t.tb))
	for _, query := range t.queries() {
		equalLines(t.tb, query, got.lines(t.tb, query), want.lines(t.tb, query))
	}
}

// queries read each table and view.
func (t *trial) queries() []string {
	queries := []string{"SELECT source, v FROM fired"}
	for _, table := range t.design.tables {
		var names []string
		for _, c := range table.columns {
			names = append(names, c.name)
		}
		queries = append(queries, "SELECT "+t.engine.QuoteList(names)+" FROM "+t.engine.Quote(table.name))
		if table.view {
			queries = append(queries, "SELECT * FROM "+t.engine.Quote(table.name+"_view")+" AS afterwards")
		}
	}
	return queries
}

// eachConversion runs f for each target on each engine. Unless the tests are
// exhaustive, it runs only the usual ones, which are given as "engine/target".
func eachConversion(t *testing.T, usual []string, f func(*testing.T, testdb.Engine, convert.Target)) {
	t.Helper()
	t.Parallel()
	for _, server := range testdb.All() {
		for _, to := range []convert.Target{convert.BigInt, convert.Binary, convert.Snowflake} {
			if name := server.Name + "/" + string(to); *exhaustive || slices.Contains(usual, name) {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					f(t, server, to)
				})
			}
		}
	}
}

func eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("timed out before %s", what)
		}
	}
}
