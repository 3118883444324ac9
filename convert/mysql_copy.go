package convert

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// myFirstBatch is the number of rows in a step's first batch.
const myFirstBatch = 200

// myInPlace makes an ALTER fail, where it would otherwise block writers for a table copy.
const myInPlace = "ALGORITHM=INPLACE, LOCK=NONE"

func myAlter(table string, clauses ...string) string {
	return "ALTER TABLE " + myQuote(table) + " " + strings.Join(clauses, ", ")
}

// prepareSteps builds the copies. Parents come first, so that a row's parent is
// in its copy before a trigger writes the row.
func (f *myFamily) prepareSteps() []Step {
	steps := []Step{f.createStep()}
	for _, t := range f.tables {
		steps = append(steps, f.syncStep(t), f.copyStep(t))
	}
	return append(steps, Step{Phase: Prepare, Title: "Mend the rows that cascades changed during the copy",
		SQL: f.comparisons(), run: f.mendAll})
}

// createStep makes the empty copies. No trigger uses them yet, so it can start afresh.
func (f *myFamily) createStep() Step {
	groups := [][]string{myCreateFlag(f.flag)}
	for _, t := range slices.Backward(f.tables) {
		groups[0] = append(groups[0], "DROP TABLE IF EXISTS "+myQuote(t.copy))
	}
	for _, t := range f.tables {
		groups = append(groups, f.createCopy(t))
	}
	return Step{Phase: Prepare, Title: "Create an empty copy of each table", SQL: slices.Concat(groups...),
		run: func(ctx context.Context, s *session) error {
			for _, group := range groups {
				if err := s.retry(ctx, func() error { return s.send(ctx, group...) }); err != nil {
					return err
				}
			}
			return s.retry(ctx, func() error { return f.checkShapes(ctx, s) })
		}}
}

func (f *myFamily) createCopy(t *myTable) []string {
	statements := []string{"DROP TABLE IF EXISTS " + myQuote(t.copy), "CREATE TABLE " + myQuote(t.copy) + " LIKE " + myQuote(t.name)}
	alter := func(clauses []string) {
		if len(clauses) > 0 {
			statements = append(statements, myAlter(t.copy, clauses...))
		}
	}
	alter(myKeepIndexes(t.Table))
	var changes, defaults, checks []string
	for _, c := range t.Changes {
		definition, _ := myRetype(t.definition.column(c.Column.Name), c.To, f.DropsCounter)
		changes = append(changes, "MODIFY "+definition)
		if c.Column.Nullable && !myHidesNullDefault(c.Column) && !slices.Contains(mySplit(definition, ' '), "DEFAULT") {
			defaults = append(defaults, "ALTER "+myQuote(c.Column.Name)+" DROP DEFAULT") // MODIFY has made it NULL
		}
	}
	for i, check := range t.definition.checks {
		if !f.mariaDB { // MySQL's LIKE numbers the checks afresh
			changes = append(changes, "DROP CHECK "+myQuote(fmt.Sprintf("%s_chk_%d", t.copy, i+1)))
			checks = append(checks, "ADD CONSTRAINT "+myQuote(f.checkName(t, check))+" "+check.rule)
		}
	}
	alter(changes)
	alter(defaults)
	alter(checks)
	if keys := f.addForeignKeys(t, false); len(keys) > 0 {
		alter(append(keys, myInPlace))
	}
	return statements
}

// myKeepIndexes returns the clauses that protect a table's indexes. An index that
// the server made for a foreign key is replaced by one named after the next such
// key, unless it has been renamed. Renaming it to its own name is enough.
func myKeepIndexes(table *schema.Table) []string {
	var clauses []string
	for _, index := range table.Indexes {
		if !index.Unique && slices.ContainsFunc(table.ForeignKeys, func(k *schema.ForeignKey) bool { return slices.Equal(k.Columns, index.Columns()) }) {
			clauses = append(clauses, "RENAME INDEX "+myQuote(index.Name)+" TO "+myQuote(index.Name))
		}
	}
	return clauses
}

// addForeignKeys returns the clauses that give a copy its references to itself, or its others.
func (f *myFamily) addForeignKeys(t *myTable, toItself bool) []string {
	var clauses []string
	for _, key := range f.toCopies(t.definition.foreignKeys) {
		if key.refersTo(t.copy) == toItself {
			clauses = append(clauses, key.as(key.name, key.parent))
		}
	}
	return clauses
}

// copyStep copies a table's rows. A row that a trigger has put there is newer, and
// stays. The references to itself come last, when every row that they name is there.
func (f *myFamily) copyStep(t *myTable) Step {
	step := Step{Phase: Prepare, Title: "Copy the rows of " + t.name,
		SQL: []string{t.insertSelect("INSERT", "<a batch of keys>") + t.keepExisting(), "ANALYZE TABLE " + myQuote(t.copy)}}
	if keys := f.addForeignKeys(t, true); len(keys) > 0 {
		step.SQL = append(step.SQL, myAlter(t.copy, append(keys, myInPlace)...))
	}
	step.run = func(ctx context.Context, s *session) error {
		err := s.resumableBatches(ctx, t.Table.Rows.Value, myFirstBatch, func(from position, size int64) (position, bool, error) {
			if err := t.checkMark(from.After); err != nil {
				return from, false, err
			}
			last, err := t.endOfBatch(ctx, s, from.After, size)
			if err == nil {
				err = s.send(ctx, t.insertSelect("INSERT", t.between("o", from.After, last))+t.keepExisting())
			}
			return myAdvance(from, last, size), last != nil, err
		})
		if err != nil {
			return err
		}
		return f.ensure(ctx, s, func() ([]string, error) {
			d, err := myReadDefinition(ctx, s, t.copy)
			if err != nil || len(d.foreignKeys) == len(t.definition.foreignKeys) {
				return step.SQL[1:2], err
			}
			return step.SQL[1:], nil
		})
	}
	return step
}

// myAdvance returns the position after a batch. The last batch has no last key.
func myAdvance(from position, last myMark, size int64) position {
	if last == nil {
		from.Done = max(from.Done, from.Total)
		return from
	}
	from.After, from.Done = last, from.Done+size
	return from
}

const myStartAgain = "remove the copy with --abort, and start again"
