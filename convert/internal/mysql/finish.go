package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

func memberNames(j *recipe.Journal) []string {
	return mapTo(j.Members, func(name schema.Name) string { return name.Name })
}

// noted returns the tables that have a note of one kind.
func noted(j *recipe.Journal, kind string) []string {
	var tables []string
	for _, n := range j.NotesOf(kind) {
		recipe.AddOnce(&tables, n.Table.Name)
	}
	return tables
}

func (r *converter) Finish(j *recipe.Journal) []recipe.Step {
	steps := r.tidySteps(j, memberNames(j))
	for _, n := range j.NotesOf(sequenceNote) {
		if len(n.Names) == 3 {
			steps = append(steps, recipe.Step{Phase: recipe.Finish, Title: "Move the sequence " + n.Names[2] + " past the keys", SQL: moveSequence(n)})
		}
	}
	for _, table := range noted(j, checkNote) {
		steps = append(steps, recipe.Step{Phase: recipe.Finish, Title: "Copy " + table + " once more, to give its checks their names",
			SQL: []string{"-- the steps above, for this table alone and with no change of type"},
			Run: func(ctx context.Context, s *recipe.Session) error { return r.restoreChecks(ctx, s, table) }})
	}
	return steps
}

// moveSequence returns the statements for a sequenceNote.
func moveSequence(n recipe.Note) []string {
	sequence := &schema.Counter{Name: schema.Name{Schema: n.Names[1], Name: n.Names[2]}}
	return engine.MariaDB.AdvanceSequence(sequence, schema.ColumnName{Table: n.Table, Column: n.Names[0]})
}

// tidySteps drops the old tables once the swap is whole. That frees the names, which it gives back.
func (r *converter) tidySteps(j *recipe.Journal, members []string) []recipe.Step {
	old := mapTo(members, oldName)
	slices.Reverse(old)
	// With checks on, a table that anything still refers to is not dropped.
	drop := []string{"SET foreign_key_checks = 1", "DROP TABLE IF EXISTS " + engine.MySQL.QuoteList(append(old, flagName(j.Table.Name)))}
	steps := []recipe.Step{{Phase: recipe.Finish, Title: "Drop the old tables", SQL: drop, Run: func(ctx context.Context, s *recipe.Session) error {
		if err := r.finishSwap(ctx, s, members); err != nil {
			return err
		}
		if err := reportUnlogged(ctx, s); err != nil {
			return err
		}
		return r.Ensure(ctx, s, func() ([]string, error) { return drop, r.checkOldTables(ctx, s, members) })
	}}}
	for _, table := range noted(j, triggerNote) {
		steps = append(steps, recipe.Step{Phase: recipe.Finish, Title: "Give the triggers of " + table + " their names",
			SQL: showRenames(j, triggerNote, table, "CREATE TRIGGER %s <as it was>; DROP TRIGGER %s"),
			Run: func(ctx context.Context, s *recipe.Session) error { return r.restoreTriggers(ctx, s, table) }})
	}
	for _, table := range noted(j, foreignKeyNote) {
		clauses := showRenames(j, foreignKeyNote, table, "DROP FOREIGN KEY %[2]s, ADD CONSTRAINT %[1]s <as it was>")
		steps = append(steps, recipe.Step{Phase: recipe.Finish, Title: "Give the foreign keys of " + table + " their names",
			SQL: []string{alter(table, append(clauses, inPlace)...)},
			Run: func(ctx context.Context, s *recipe.Session) error { return r.restoreForeignKeys(ctx, s, table, nil) }})
	}
	return steps
}

// showRenames fills a format with each real name and its stand-in.
func showRenames(j *recipe.Journal, kind, table, format string) []string {
	var shown []string
	for _, n := range j.NotesOf(kind) {
		if n.Table.Name == table && len(n.Names) == 2 {
			shown = append(shown, fmt.Sprintf(format, quote(n.Names[0]), quote(n.Names[1])))
		}
	}
	return shown
}

// restoreForeignKeys gives a table's foreign keys their real names. One that
// refers to the copy of one of the originals is pointed back at that original.
func (r *converter) restoreForeignKeys(ctx context.Context, s *recipe.Session, table string, originals []string) error {
	return r.Ensure(ctx, s, func() ([]string, error) {
		d, err := readDefinition(ctx, s, table)
		if err != nil {
			return nil, err
		}
		var clauses []string
		for _, key := range d.ForeignKeys {
			name, parent := realName(s.Journal, foreignKeyNote, key.Name), key.Parent
			if i := slices.Index(mapTo(originals, copyName), parent); i >= 0 {
				parent = originals[i]
			}
			if name != key.Name {
				clauses = append(clauses, "DROP FOREIGN KEY "+quote(key.Name), addKey(key, name, parent))
			}
		}
		if len(clauses) == 0 {
			return nil, nil
		}
		return []string{alter(table, append(clauses, inPlace)...)}, nil
	})
}

// restoreChecks gives a table's checks their real names. MySQL can add a check
// only by copying the table, and the names were taken while the first copy was
// made. So the table is converted once more, to the types that it has.
//
// Whatever an interrupted attempt left is cleared first.
func (r *converter) restoreChecks(ctx context.Context, s *recipe.Session, table string) error {
	j, only := s.Journal, []string{table}
	if err := runAll(ctx, s, slices.Concat(r.undoSteps(j, only), r.tidySteps(j, only))); err != nil {
		return err
	}
	db, err := r.Read(ctx, s, j.Request)
	if err != nil {
		return err
	}
	member := &recipe.Member{Table: db.Table(schema.Name{Name: table})}
	if member.Table == nil {
		return fmt.Errorf("there is no table %q any more", table)
	}
	var f *family
	err = s.Retry(ctx, func() (err error) {
		f, err = r.load(ctx, s, &recipe.Family{Database: db, Table: &schema.Table{Name: j.Table}, Members: []*recipe.Member{member}})
		return err
	})
	if err != nil {
		return err
	}
	f.checkNames = map[string]string{}
	for _, check := range f.tables[0].definition.Checks {
		if name := realName(j, checkNote, check.Name); name != check.Name {
			f.checkNames[check.Name] = name
		}
	}
	if len(f.checkNames) == 0 {
		return nil
	}
	p := new(recipe.Plan)
	if err := f.findObstacles(ctx, s, p); err != nil {
		return err
	}
	if p.Refused() {
		return fmt.Errorf("the key is converted, but the checks of %s keep their stand-in names until this is put right: %s",
			table, strings.Join(slices.Concat(p.Obstacles, p.Grants), "; "))
	}
	for _, n := range f.notes() {
		if len(n.Names) == 2 && realName(j, n.Kind, n.Names[1]) != n.Names[0] {
			j.Notes = append(j.Notes, n)
		}
	}
	j.Position = recipe.Position{}
	if err := s.Save(ctx); err != nil {
		return err
	}
	return runAll(ctx, s, slices.Concat(f.prepareSteps(), f.swapSteps(), r.tidySteps(j, only)))
}

// runAll runs steps as parts of the current one.
func runAll(ctx context.Context, s *recipe.Session, steps []recipe.Step) error {
	for _, step := range steps {
		if err := step.Run(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", step.Title, err)
		}
	}
	return nil
}
