package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// firstBatch is the number of rows in a step's first batch.
const firstBatch = 200

// inPlace makes an ALTER fail, where it would otherwise block writers for a table copy.
const inPlace = "ALGORITHM=INPLACE, LOCK=NONE"

func alter(table string, clauses ...string) string {
	return "ALTER TABLE " + quote(table) + " " + strings.Join(clauses, ", ")
}

// prepareSteps builds the copies. Parents come first, so that a row's parent is
// in its copy before a trigger writes the row.
func (f *family) prepareSteps() []recipe.Step {
	steps := []recipe.Step{f.createStep()}
	for _, t := range f.tables {
		steps = append(steps, f.syncStep(t), f.copyStep(t))
	}
	return append(steps, recipe.Step{Phase: recipe.Prepare, Title: "Mend the rows that cascades changed during the copy",
		SQL: f.comparisons(), Run: f.mendAll})
}

// createStep makes the empty copies. No trigger uses them yet, so it can start afresh.
func (f *family) createStep() recipe.Step {
	groups := [][]string{createFlag(f.flag)}
	for _, t := range slices.Backward(f.tables) {
		groups[0] = append(groups[0], "DROP TABLE IF EXISTS "+quote(t.copy))
	}
	for _, t := range f.tables {
		groups = append(groups, f.createCopy(t))
	}
	return recipe.Step{Phase: recipe.Prepare, Title: "Create an empty copy of each table", SQL: slices.Concat(groups...),
		Run: func(ctx context.Context, s *recipe.Session) error {
			for _, group := range groups {
				if err := s.Retry(ctx, func() error { return s.Send(ctx, group...) }); err != nil {
					return err
				}
			}
			return s.Retry(ctx, func() error { return f.checkShapes(ctx, s) })
		}}
}

func (f *family) createCopy(t *member) []string {
	statements := []string{"DROP TABLE IF EXISTS " + quote(t.copy), "CREATE TABLE " + quote(t.copy) + " LIKE " + quote(t.name)}
	alter := func(clauses []string) {
		if len(clauses) > 0 {
			statements = append(statements, alter(t.copy, clauses...))
		}
	}
	alter(keepIndexes(t.Table))
	changes, defaults := f.modifications(t)
	var checks []string
	for i, check := range t.definition.Checks {
		if !f.mariaDB { // MySQL's LIKE numbers the checks afresh
			changes = append(changes, "DROP CHECK "+quote(fmt.Sprintf("%s_chk_%d", t.copy, i+1)))
			checks = append(checks, "ADD CONSTRAINT "+quote(f.checkName(t, check))+" "+check.Rule)
		}
	}
	alter(changes)
	alter(defaults)
	alter(checks)
	if keys := f.addForeignKeys(t, false); len(keys) > 0 {
		alter(append(keys, inPlace))
	}
	return statements
}

// modifications returns the clauses that change a table's columns, and those that must follow in another statement.
func (f *family) modifications(t *member) (changes, defaults []string) {
	for _, c := range t.Changes {
		definition, _ := f.retyped(t, c)
		changes = append(changes, "MODIFY "+definition.String())
		if c.Column.Nullable && !hidesNullDefault(c.Column) && !slices.Contains(definition, "DEFAULT") {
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

// addForeignKeys returns the clauses that give a copy its references to itself, or its others.
func (f *family) addForeignKeys(t *member, toItself bool) []string {
	var clauses []string
	for _, key := range f.toCopies(t.definition.ForeignKeys) {
		if refersTo(key, t.copy) == toItself {
			clauses = append(clauses, addKey(key, key.Name, key.Parent))
		}
	}
	return clauses
}

// copyStep copies a table's rows. A row that a trigger has put there is newer, and
// stays. The references to itself come last, when every row that they name is there.
func (f *family) copyStep(t *member) recipe.Step {
	step := recipe.Step{Phase: recipe.Prepare, Title: "Copy the rows of " + t.name,
		SQL: []string{t.insertSelect("INSERT", "<a batch of keys>") + t.keepExisting(), "ANALYZE TABLE " + quote(t.copy)}}
	if keys := f.addForeignKeys(t, true); len(keys) > 0 {
		step.SQL = append(step.SQL, alter(t.copy, append(keys, inPlace)...))
	}
	step.Run = func(ctx context.Context, s *recipe.Session) error {
		err := s.ResumableBatches(ctx, t.Table.Rows.Value, firstBatch, func(from recipe.Position, size int64) (recipe.Position, bool, error) {
			if err := t.checkMark(from.After); err != nil {
				return from, false, err
			}
			last, err := t.endOfBatch(ctx, s, from.After, size)
			if err == nil {
				err = s.Send(ctx, t.insertSelect("INSERT", t.between("o", from.After, last))+t.keepExisting())
			}
			return advance(from, last, size), last != nil, err
		})
		if err != nil {
			return err
		}
		return f.Ensure(ctx, s, func() ([]string, error) {
			d, err := readDefinition(ctx, s, t.copy)
			if err != nil || len(d.ForeignKeys) == len(t.definition.ForeignKeys) {
				return step.SQL[1:2], err
			}
			return step.SQL[1:], nil
		})
	}
	return step
}

// advance returns the position after a batch. The last batch has no last key.
func advance(from recipe.Position, last mark, size int64) recipe.Position {
	if last == nil {
		from.Done = max(from.Done, from.Total)
		return from
	}
	from.After, from.Done = last, from.Done+size
	return from
}

const startAgain = "remove the copy with --abort, and start again"
