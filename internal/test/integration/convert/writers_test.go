package convert_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/engine"
)

// writers is the number of writers. Each has its own rows, whose numbers leave its
// own remainder, so the order of writes matters only within one writer's record.
const writers = 3

// insert returns the statement that inserts some rows.
func (t *table) insert(e *engine.Engine, columns []*column, rows [][]int64) write {
	var names []string
	for _, c := range columns {
		names = append(names, c.name)
	}
	row := "(" + strings.Repeat("?, ", len(columns)-1) + "?)"
	w := write{sql: fmt.Sprintf("INSERT INTO %s (%s) VALUES %s%s", e.Quote(t.name), e.QuoteList(names), strings.Repeat(row+", ", len(rows)-1), row)}
	for _, values := range rows {
		for i, c := range columns {
			w.cells = append(w.cells, cell{values[i], c.key})
		}
	}
	return w
}

// seed returns the inserts of a table's first rows. Every fifth number is left
// free, so that a row can be given a key behind the copy's cursor.
func (d *design) seed(e *engine.Engine, t *table) []write {
	var rows [][]int64
	for n := int64(1); n <= int64(d.rows); n++ {
		if n%5 == 0 {
			continue
		}
		row := slices.Repeat([]int64{n}, len(t.columns))
		for _, ref := range t.references {
			if ref.parent == t { // short chains, within one writer's rows
				row[slices.Index(t.columns, t.column(ref.columns[0]))] = max(0, n-5*writers) * (n / (5 * writers) % 2)
			}
		}
		rows = append(rows, row)
	}
	var writes []write
	for chunk := range slices.Chunk(rows, 500) {
		writes = append(writes, t.insert(e, t.columns, chunk))
	}
	return writes
}

// A writer inserts, updates, re-keys and deletes, alone and in transactions, and keeps a record of it.
type writer struct {
	trial  *trial
	number int
	random *rand.Rand
	record []write
	// version is the last value given to the column v.
	version int64
}

// own returns one of the writer's numbers, which may or may not be in use.
func (w *writer) own() int64 {
	if w.trial.contended {
		return 1 + w.random.Int64N(30)
	}
	return int64(w.random.IntN(w.trial.design.rows*6/5/writers)*writers + w.number + 1)
}

// anyTable returns one of the design's tables. The key's table gets a double share.
func (w *writer) anyTable() *table {
	tables := w.trial.design.tables
	return tables[w.random.IntN(len(tables)+1)%len(tables)]
}

// transaction returns a write to a table outside the family, a read and another write, in any order.
func (w *writer) transaction() []write {
	e, outside, read := w.trial.engine, w.trial.design.outside(), w.anyTable()
	writes := []write{
		w.next(outside[w.random.IntN(len(outside))]),
		{sql: "SELECT COUNT(*) FROM " + e.Quote(read.name) + " WHERE " + e.Quote(read.columns[0].name) + " = ?", cells: []cell{{w.own(), read.columns[0].key}}},
		w.next(w.anyTable()),
	}
	w.random.Shuffle(len(writes), func(i, j int) { writes[i], writes[j] = writes[j], writes[i] })
	return writes
}

func (w *writer) next(t *table) write {
	e := w.trial.engine
	name, first := e.Quote(t.name), t.columns[0]
	where, target := " WHERE "+e.Quote(first.name)+" = ?", cell{w.own(), first.key}
	w.version += writers
	switch kind := w.random.IntN(20); {
	case kind < 7:
		row := slices.Repeat([]int64{target.n}, len(t.columns))
		if w.random.IntN(2) == 0 {
			row = slices.Repeat([]int64{w.own()}, len(t.columns))
		}
		for i, c := range t.columns {
			if c.nullable && w.random.IntN(2) == 0 {
				row[i] = 0
			}
		}
		row[0], row[len(row)-1] = target.n, w.version
		return t.insert(e, t.columns, [][]int64{row})
	case kind < 11:
		return write{sql: "UPDATE " + name + " SET v = ?" + where, cells: []cell{{n: w.version}, target}}
	case kind < 15: // to a number that was left free
		return write{sql: "UPDATE " + name + " SET " + e.Quote(first.name) + " = ?" + where, cells: []cell{{w.free(), first.key}, target}}
	case kind < 18:
		c := t.columns[w.random.IntN(len(t.columns)-1)]
		return write{sql: "UPDATE " + name + " SET " + e.Quote(c.name) + " = ?" + where, cells: []cell{{w.own(), c.key}, target}}
	}
	return write{sql: "DELETE FROM " + name + where, cells: []cell{target}}
}

func (w *writer) free() int64 {
	for {
		if n := w.own(); n%5 == 0 {
			return n
		}
	}
}

var (
	// refusedByConstraint matches the errors of a duplicate key and of a foreign key.
	refusedByConstraint = regexp.MustCompile(`SQLSTATE 2350[35]|Error (1062|1451|1452|1761|1762) |(UNIQUE|FOREIGN KEY) constraint failed`)
	// mayRetry matches the errors that the manual tells an application to retry.
	mayRetry = regexp.MustCompile(`SQLSTATE (0A000|40P01|42883|42804)|Error (1213|1412|1615) |database is locked`)
)

func (w *writer) run(ctx context.Context) error {
	for ctx.Err() == nil {
		w.trial.gate.RLock()
		err := w.writeOne(context.WithoutCancel(ctx)) // a cancelled write's outcome would be unknown
		w.trial.gate.RUnlock()
		if err != nil {
			return err
		}
		w.trial.writes.Add(1)
		time.Sleep(w.trial.pause)
	}
	return nil
}

// mostTries is enough for a statement to fail once on each connection, and to lose a few deadlocks.
const mostTries = 12

// writeOne makes one write. An error counts as one that can be retried only if retrying helps.
func (w *writer) writeOne(ctx context.Context) error {
	t, try, level := w.trial, w.insertCounted, "READ"
	switch kind := w.random.IntN(10); {
	case kind < 3:
		writes := w.transaction()
		level = []string{"READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"}[w.random.IntN(4)]
		try = func(ctx context.Context) error { return w.commit(ctx, level, writes) }
	case kind < 9 || t.to == convert.Binary || t.deployed:
		next := w.next(w.anyTable())
		try = func(ctx context.Context) error { return w.send(ctx, next) }
	}
	for tries := 1; ; tries++ {
		err := try(ctx)
		// At the two higher levels a transaction must be ready to try again in any case.
		if err == nil || tries == mostTries || !mayRetry.MatchString(err.Error()) && (strings.HasPrefix(level, "READ") || engine.Code(err) != "40001") {
			return err
		}
		t.retried.Add(1)
		time.Sleep(t.pause)
	}
}

func (w *writer) send(ctx context.Context, next write) error {
	t := w.trial
	if err := next.settle(next.run(ctx, t, t.engine, t.to, t.deployed)); err != nil {
		return err
	}
	w.record = append(w.record, next)
	return nil
}

// commit sends some statements in one transaction, at an isolation level.
func (w *writer) commit(ctx context.Context, level string, writes []write) error {
	t := w.trial
	conn, err := t.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	begin := []string{"SET TRANSACTION ISOLATION LEVEL " + level, "BEGIN"}
	switch t.engine {
	case engine.Postgres:
		begin = []string{"BEGIN ISOLATION LEVEL " + level}
	case engine.SQLite: // a transaction that has read cannot wait for the right to write
		begin = []string{"BEGIN IMMEDIATE"}
	}
	for _, statement := range begin {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	defer conn.ExecContext(ctx, "ROLLBACK") //nolint:errcheck // after a commit there is nothing to undo
	for i := range writes {
		if err := writes[i].settle(writes[i].runIn(ctx, conn, t.engine, t.to, t.deployed)); err != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
	if _, err := conn.ExecContext(ctx, "COMMIT"); err != nil {
		return err
	}
	w.record = append(w.record, writes...)
	return nil
}

// insertCounted inserts a row that takes its key from the counter, and records it with that key.
func (w *writer) insertCounted(ctx context.Context) (err error) {
	t, root := w.trial, w.trial.design.tables[0]
	key, v := root.columns[0], root.column("v")
	w.version += writers
	statement := t.engine.Bind(root.insert(t.engine, []*column{v}, [][]int64{{0}}).sql)
	var id int64
	if t.engine == engine.Postgres {
		err = t.QueryRowContext(ctx, statement+" RETURNING "+t.engine.Quote(key.name), w.version).Scan(&id)
	} else if result, failed := t.ExecContext(ctx, statement, w.version); failed != nil {
		err = failed
	} else {
		id, err = result.LastInsertId()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", statement, err)
	}
	if id < firstCounted {
		return fmt.Errorf("the counter went back to %d", id)
	}
	recorded := root.insert(t.engine, []*column{key, v}, [][]int64{{id, w.version}})
	recorded.affected = 1
	w.record = append(w.record, recorded)
	return nil
}
