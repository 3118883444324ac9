package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/copier"
	"github.com/keywright/keywright/convert/internal/mysql/mirror"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// inPlace makes an ALTER fail, where it would otherwise block writers for a table copy.
const inPlace = "ALGORITHM=INPLACE, LOCK=NONE"

func alter(table string, clauses ...string) string {
	return "ALTER TABLE " + quote(table) + " " + strings.Join(clauses, ", ")
}

// tasks returns those of the Prepare and Swap phases.
func (f *family) tasks() []recipe.Task {
	c := &copier.Copier{Family: f}
	log := recipe.Task{Phase: recipe.Prepare, Title: "Log the keys of the rows that change", Run: func(ctx context.Context, s *recipe.Session) error {
		return f.startLogging(ctx, s, f.way)
	}}
	var fills []recipe.Task
	var joins, proofs []string
	for _, t := range f.tables {
		fill, compare := t.Shown()
		c.Tables, c.Scans = append(c.Tables, t.mirrored), slices.Concat(c.Scans, t.Scans(false), t.ComputedScans())
		log.SQL, fills = append(log.SQL, t.CreateLogTriggers(t.Name)...), append(fills, copier.FillTask(t.mirrored, fill))
		joins, proofs = append(joins, t.CreateStepTriggers()...), slices.Concat(proofs, changeKeys(t.Copy, nil, f.lenientKeys(t)), []string{compare})
	}
	tasks := slices.Concat([]recipe.Task{f.createTask(), log}, fills, []recipe.Task{f.indexTask()})
	if f.Back { // the old tables have their rows, and the swap has begun the log
		keep := []string{}
		for _, t := range f.tables {
			if clauses := keepIndexes(t.Table); len(clauses) > 0 {
				keep = append(keep, alter(t.Copy, append(clauses, inPlace)...))
			}
		}
		tasks = []recipe.Task{statementsTask(recipe.Prepare, "Fix the names of the old tables' indexes", keep...)}
	}
	return slices.Concat(tasks, []recipe.Task{c.JoinTask(joins), c.ProveTask(proofs), c.CheckTask()}, f.swapTasks())
}

// startLogging logs the writes to the tables, or for the other way those to their copies.
func (f *family) startLogging(ctx context.Context, s *recipe.Session, of way) error {
	for _, t := range f.tables {
		logged, on := t.mirrored, t.Name
		if of != f.way {
			d, err := readDefinition(ctx, s, t.Copy)
			if err != nil {
				return err
			}
			reversed := *logged
			reversed.Definition, reversed.Log = d.MySQLTable, of.log(t.Name)
			logged, on = &reversed, t.Copy
		}
		if err := s.Exec(ctx, logged.CreateLog()); err != nil {
			return err
		}
		if err := logged.StartLogging(ctx, s, on); err != nil {
			return err
		}
	}
	return nil
}

// createTask makes the empty copies. No trigger uses them yet, so it can start afresh.
func (f *family) createTask() recipe.Task {
	groups := [][]string{mirror.CreateFlag(f.flag)}
	var lean []string
	for _, t := range f.tables {
		groups, lean = append(groups, append(f.createCopy(t), t.CreateLog())), append(lean, f.dropLaterIndexes(t)...)
	}
	return recipe.Task{Phase: recipe.Prepare, Title: "Create an empty copy of each table, and its log", SQL: append(slices.Concat(groups...), lean...),
		Run: func(ctx context.Context, s *recipe.Session) error {
			for _, group := range groups {
				if err := s.Retry(ctx, func() error { return s.Send(ctx, group...) }); err != nil {
					return err
				}
			}
			if err := s.Retry(ctx, func() error { return f.checkShapes(ctx, s) }); err != nil {
				return err
			}
			return s.Exec(ctx, lean...)
		}}
}

func (f *family) createCopy(t *member) []string {
	statements := []string{"DROP TABLE IF EXISTS " + quote(t.Copy), "CREATE TABLE " + quote(t.Copy) + " LIKE " + quote(t.Name)}
	alter := func(clauses []string) {
		if len(clauses) > 0 {
			statements = append(statements, alter(t.Copy, clauses...))
		}
	}
	alter(keepIndexes(t.Table))
	changes, defaults := f.modifications(t)
	var checks []string
	for i, check := range t.definition.Checks {
		if !f.mariaDB { // MySQL's LIKE numbers the checks afresh
			changes = append(changes, "DROP CHECK "+quote(fmt.Sprintf("%s_chk_%d", t.Copy, i+1)))
			checks = append(checks, "ADD CONSTRAINT "+quote(f.checkName(t, check))+" "+check.Rule)
		}
	}
	alter(changes)
	alter(defaults)
	alter(checks)
	return statements
}

// modifications returns the clauses that change a table's columns, and those that must follow in another statement.
func (f *family) modifications(t *member) (changes, defaults []string) {
	for _, c := range t.Changes {
		definition, _ := f.retyped(t, c)
		changes = append(changes, "MODIFY "+definition.String())
		if c.Column.Nullable && !hidesNullDefault(c.Column.Type) && !slices.Contains(definition, "DEFAULT") {
			defaults = append(defaults, "ALTER "+quote(c.Column.Name)+" DROP DEFAULT") // MODIFY has made it NULL
		}
	}
	return changes, defaults
}

// keepIndexes returns the clauses that protect a table's indexes. An index that
// the server made for a foreign key is replaced by one named after the next such
// key, unless it has been renamed. Renaming it to its own name is enough.
func keepIndexes(table *schema.Table) []string {
	var clauses []string
	for _, index := range table.Indexes {
		if !index.Unique && slices.ContainsFunc(table.ForeignKeys, func(k *schema.ForeignKey) bool { return slices.Equal(k.Columns, index.Columns()) }) {
			clauses = append(clauses, "RENAME INDEX "+quote(index.Name)+" TO "+quote(index.Name))
		}
	}
	return clauses
}

const startAgain = "remove the copy with --abort, and start again"
