package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// planCopy adds the steps that build, fill, prove and index the shadow columns.
func (x *facts) planCopy(p *recipe.Plan) {
	if len(x.tables) == 0 {
		return
	}
	var analyze []string
	for _, t := range x.tables {
		p.Add(lockedStep(recipe.Prepare, "Add shadow columns to "+t.Table.Name.String(), []claim{{name: t.sql()}}, t.addShadows()))
		analyze = append(analyze, "ANALYZE "+t.sql())
	}
	for _, t := range x.tables {
		fill := x.filler(p, t)
		prove := "ALTER TABLE " + t.sql() + " VALIDATE CONSTRAINT " + proofName
		p.Add(recipe.Step{
			Phase: recipe.Prepare, Title: "Fill the shadows of " + t.Table.Name.String(), SQL: fill.statements("<page>", "<next page>"),
			Incidental: true, Run: func(ctx context.Context, s *recipe.Session) error { return fill.run(ctx, s, true) },
		}, recipe.Step{
			Phase: recipe.Prepare, Title: "Prove the shadows of " + t.Table.Name.String() + " equal", SQL: []string{prove},
			Run: func(ctx context.Context, s *recipe.Session) error {
				validate := patientStep(recipe.Prepare, "", prove).Run
				err := validate(ctx, s)
				if engine.Code(err) != "23514" {
					return err
				}
				// VACUUM FULL or CLUSTER has moved rows to pages that were done already.
				if err := fill.run(ctx, s, false); err != nil {
					return err
				}
				return validate(ctx, s)
			},
		})
	}
	for _, t := range x.tables {
		for _, index := range x.on(t, "index") {
			p.Add(t.buildIndex(index))
		}
	}
	p.Add(patientStep(recipe.Prepare, "Gather statistics for the shadows", analyze...),
		recipe.Step{Phase: recipe.Prepare, Title: "Wait for transactions that cannot see the shadows' values", SQL: []string{snapshots}, Run: waitOutSnapshots})
}

// differs returns the condition that some shadow is not equal to its original.
func (t *member) differs(row string) string {
	var conditions []string
	for _, c := range t.Changes {
		conditions = append(conditions, row+t.shadow(c.Column.Name)+" IS DISTINCT FROM "+cast(row, c))
	}
	return strings.Join(conditions, " OR ")
}

// addShadows returns the statements that add the columns, their trigger and their
// proof. From then on the server refuses any row whose shadows differ.
func (t *member) addShadows() []string {
	var additions, assignments []string
	proof := "NOT (" + t.differs("") + ")"
	for _, c := range t.Changes {
		shadow := t.shadow(c.Column.Name)
		additions = append(additions, "ADD COLUMN IF NOT EXISTS "+shadow+" "+c.Type.SQL)
		assignments = append(assignments, "NEW."+shadow+" := "+cast("NEW.", c))
		if !c.Column.Nullable {
			proof = shadow + " IS NOT NULL AND " + proof // this spares SET NOT NULL its scan
		}
	}
	alter, sync, trigger := "ALTER TABLE "+t.sql()+" ", sync(t.Table.Name), quote(t.lastTriggerName())
	return []string{
		alter + strings.Join(additions, ", "),
		"DROP FUNCTION IF EXISTS " + sync + " CASCADE",
		"CREATE FUNCTION " + sync + " RETURNS trigger LANGUAGE plpgsql AS " + block(append(assignments, "RETURN NEW")...),
		fmt.Sprintf("CREATE TRIGGER %s BEFORE INSERT OR UPDATE ON %s FOR EACH ROW WHEN (%s) EXECUTE FUNCTION %s", trigger, t.sql(), t.differs("NEW."), sync),
		alter + "ENABLE ALWAYS TRIGGER " + trigger,
		alter + "DROP CONSTRAINT IF EXISTS " + proofName + ", ADD CONSTRAINT " + proofName + " CHECK (" + proof + ") NOT VALID",
	}
}

// lastTriggerName returns a name that sorts after the table's own triggers.
// Triggers fire in that order, and one of them may set the key.
func (t *member) lastTriggerName() string {
	first := '~'
	for _, trigger := range t.Triggers {
		r, _ := utf8.DecodeRuneInString(trigger.Name)
		first = max(first, r+1)
	}
	return string(first) + recipe.Prefix + "sync"
}

// A filler fills a table's shadows, a range of pages at a time. That needs no
// index, and reads the table in order. A row that the application moves meanwhile
// is filled by the trigger.
type filler struct {
	table   *member
	version int
	// before and after keep the table's own triggers from firing for the copy.
	before, after []string
}

func (x *facts) filler(p *recipe.Plan, t *member) *filler {
	f := &filler{table: t, version: x.version}
	firing := []string{"A", "O"}
	if x.account.maySilence || x.account.Silent {
		firing = []string{"A", "R"}
	}
	if x.account.maySilence {
		f.before = []string{"SET LOCAL session_replication_role = replica"}
	}
	// The remaining triggers are off only within a batch's transaction. Its lock
	// keeps other writers out, so none of their writes goes unnoticed.
	for _, trigger := range t.Triggers {
		if !trigger.OnUpdate || !slices.Contains(firing, trigger.Enabled) {
			continue
		}
		enable := map[string]string{"O": "ENABLE", "A": "ENABLE ALWAYS", "R": "ENABLE REPLICA"}[trigger.Enabled]
		f.before = append(f.before, fmt.Sprintf("ALTER TABLE %s DISABLE TRIGGER %s", t.sql(), quote(trigger.Name)))
		f.after = append(f.after, fmt.Sprintf("ALTER TABLE %s %s TRIGGER %s", t.sql(), enable, quote(trigger.Name)))
		advice := ""
		if trigger.Enabled == "O" && x.version >= 150000 {
			advice = " To avoid that, run: GRANT SET ON PARAMETER session_replication_role TO " + x.account.Role
		}
		p.Warn("Writes to %s wait during each batch, so that its trigger %s does not fire for the copy.%s", t.Table.Name, trigger.Name, advice)
	}
	return f
}

// statements returns the transaction that fills the pages from one number up to, but not including, another.
func (f *filler) statements(from, to string) []string {
	var assignments []string
	for _, c := range f.table.Changes {
		assignments = append(assignments, f.table.shadow(c.Column.Name)+" = "+cast("", c))
	}
	pages := fmt.Sprintf("ctid >= '(%s,0)' AND ctid < '(%s,0)'", from, to)
	if f.version < 140000 { // it would scan the whole table for a range, so list each place that a row can have
		pages = fmt.Sprintf("ctid = ANY (ARRAY(SELECT format('(%%s,%%s)', page, place)::tid FROM generate_series(%s, %s - 1) AS page, "+
			"generate_series(1, current_setting('block_size')::int / 28) AS place))", from, to)
	}
	return slices.Concat(f.before, []string{f.table.update(strings.Join(assignments, ", "), pages)}, f.after)
}

// guard returns the statements that stop a batch if the table's triggers, rules or
// generated columns are not those that it was planned for. Their lock keeps them as they are.
func (f *filler) guard() []string {
	t := f.table
	return []string{lock([]string{t.sql()}, "ROW EXCLUSIVE"), "DO " + block(require(
		reactions(fmt.Sprint(t.ID))+" = "+recipe.Literal(t.Reactions),
		"the generated columns, triggers or rules of "+t.Table.Name.String()+" have changed since the plan was made"))}
}

func (f *filler) run(ctx context.Context, s *recipe.Session, resumable bool) error {
	const firstSize = 4
	var pages int64
	err := s.Retry(ctx, func() error {
		return s.Conn.QueryRowContext(ctx, "SELECT pg_relation_size($1::text::regclass) / current_setting('block_size')::int", f.table.sql()).Scan(&pages)
	})
	if err != nil {
		return err
	}
	fill := func(at recipe.Position, size int64) (recipe.Position, bool, error) {
		end := min(at.Done+size, at.Total)
		statements := f.statements(fmt.Sprint(at.Done), fmt.Sprint(end))
		if size > 1 { // a batch that overruns is undone, so that it frees its rows
			statements = slices.Insert(statements, 0, "SET LOCAL statement_timeout = "+millis(3*s.Options.BatchTime))
		}
		statements = append(f.guard(), statements...)
		if len(f.after) > 0 {
			statements = append(oustVacuum([]string{f.table.sql()}, s), statements...)
		}
		at.Done = end
		return at, end < at.Total, atOnce(ctx, s, statements)
	}
	if resumable {
		return s.ResumableBatches(ctx, pages, firstSize, fill)
	}
	return s.Batches(ctx, recipe.Position{Total: pages}, firstSize, fill)
}

// buildIndex returns the step that builds an index's replacement.
func (t *member) buildIndex(index *object) recipe.Step {
	name := shadowIndex(index)
	qualified := quoteName(schema.Name{Schema: t.Schema, Name: name})
	unique := map[bool]string{true: "UNIQUE "}[index.Detail.Unique]
	statements := []string{
		"SET default_tablespace = " + recipe.Literal(index.Detail.Tablespace),
		"DROP INDEX CONCURRENTLY IF EXISTS " + qualified, // an interrupted build leaves an invalid index
		fmt.Sprintf("CREATE %sINDEX CONCURRENTLY %s ON %s %s", unique, name, t.sql(), index.Detail.Definition),
		"RESET default_tablespace",
	}
	return patientStep(recipe.Prepare, "Build the replacement of the index "+index.Name, statements...)
}

// snapshots lists the other transactions that hold a snapshot in this database.
const snapshots = "SELECT pid || ' ' || virtualxid FROM pg_stat_activity JOIN pg_locks USING (pid) " +
	"WHERE datname = current_database() AND pid <> pg_backend_pid() AND usesysid IS NOT NULL AND backend_xmin IS NOT NULL " +
	"AND locktype = 'virtualxid' AND virtualxid = virtualtransaction"

// waitOutSnapshots waits for the transactions that are open now. One that began
// before a row was filled would read NULL for its key after the swap.
func waitOutSnapshots(ctx context.Context, s *recipe.Session) error {
	old, err := s.Texts(ctx, snapshots)
	if err != nil {
		return err
	}
	return s.WaitFor(ctx, func() (string, error) {
		open, err := s.Texts(ctx, snapshots)
		old = slices.DeleteFunc(old, func(t string) bool { return !slices.Contains(open, t) })
		if len(old) == 0 {
			return "", err
		}
		pid, _, _ := strings.Cut(old[0], " ")
		return "an old transaction of the server process " + pid, err
	})
}
