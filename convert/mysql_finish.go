package convert

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

func myMembers(j *journal) []string {
	return myMap(j.Members, func(name schema.Name) string { return name.Name })
}

// myNoted returns the tables that have a note of one kind.
func myNoted(j *journal, kind string) []string {
	var tables []string
	for _, n := range j.notes(kind) {
		addOnce(&tables, n.Table.Name)
	}
	return tables
}

func (r *mysqlRecipe) finish(j *journal) []Step {
	steps := r.tidySteps(j, myMembers(j))
	for _, table := range myNoted(j, myCheckNote) {
		steps = append(steps, Step{Phase: Finish, Title: "Copy " + table + " once more, to give its checks their names",
			SQL: []string{"-- the steps above, for this table alone and with no change of type"},
			run: func(ctx context.Context, s *session) error { return r.restoreChecks(ctx, s, table) }})
	}
	return steps
}

// tidySteps drops the old tables once the swap is whole. That frees the names, which it gives back.
func (r *mysqlRecipe) tidySteps(j *journal, members []string) []Step {
	old := myMap(members, myOldName)
	slices.Reverse(old)
	// With checks on, a table that anything still refers to is not dropped.
	drop := []string{"SET foreign_key_checks = 1", "DROP TABLE IF EXISTS " + engine.MySQL.QuoteList(append(old, myFlagName(j.Table.Name)))}
	steps := []Step{{Phase: Finish, Title: "Drop the old tables", SQL: drop, run: func(ctx context.Context, s *session) error {
		if err := r.finishSwap(ctx, s, members); err != nil {
			return err
		}
		if err := myReportUnlogged(ctx, s); err != nil {
			return err
		}
		return r.ensure(ctx, s, func() ([]string, error) { return drop, r.checkOldTables(ctx, s, members) })
	}}}
	for _, table := range myNoted(j, myTriggerNote) {
		steps = append(steps, Step{Phase: Finish, Title: "Give the triggers of " + table + " their names",
			SQL: myShowRenames(j, myTriggerNote, table, "CREATE TRIGGER %s <as it was>; DROP TRIGGER %s"),
			run: func(ctx context.Context, s *session) error { return r.restoreTriggers(ctx, s, table) }})
	}
	for _, table := range myNoted(j, myForeignKeyNote) {
		clauses := myShowRenames(j, myForeignKeyNote, table, "DROP FOREIGN KEY %[2]s, ADD CONSTRAINT %[1]s <as it was>")
		steps = append(steps, Step{Phase: Finish, Title: "Give the foreign keys of " + table + " their names",
			SQL: []string{myAlter(table, append(clauses, myInPlace)...)},
			run: func(ctx context.Context, s *session) error { return r.restoreForeignKeys(ctx, s, table, nil) }})
	}
	return steps
}

// myShowRenames fills a format with each real name and its stand-in.
func myShowRenames(j *journal, kind, table, format string) []string {
	var shown []string
	for _, n := range j.notes(kind) {
		if n.Table.Name == table && len(n.Names) == 2 {
			shown = append(shown, fmt.Sprintf(format, myQuote(n.Names[0]), myQuote(n.Names[1])))
		}
	}
	return shown
}

// restoreForeignKeys gives a table's foreign keys their real names. One that
// refers to the copy of one of the originals is pointed back at that original.
func (r *mysqlRecipe) restoreForeignKeys(ctx context.Context, s *session, table string, originals []string) error {
	return r.ensure(ctx, s, func() ([]string, error) {
		d, err := myReadDefinition(ctx, s, table)
		if err != nil {
			return nil, err
		}
		var clauses []string
		for _, key := range d.foreignKeys {
			name, parent := myRealName(s.journal, myForeignKeyNote, key.name), key.parent
			if i := slices.Index(myMap(originals, myCopyName), parent); i >= 0 {
				parent = originals[i]
			}
			if name != key.name {
				clauses = append(clauses, "DROP FOREIGN KEY "+myQuote(key.name), key.as(name, parent))
			}
		}
		if len(clauses) == 0 {
			return nil, nil
		}
		return []string{myAlter(table, append(clauses, myInPlace)...)}, nil
	})
}

// restoreChecks gives a table's checks their real names. MySQL can add a check
// only by copying the table, and the names were taken while the first copy was
// made. So the table is converted once more, to the types that it has.
//
// Whatever an interrupted attempt left is cleared first.
func (r *mysqlRecipe) restoreChecks(ctx context.Context, s *session, table string) error {
	j, only := s.journal, []string{table}
	if err := myRunAll(ctx, s, slices.Concat(r.undoSteps(j, only), r.tidySteps(j, only))); err != nil {
		return err
	}
	db, err := r.read(ctx, s, j.Request)
	if err != nil {
		return err
	}
	member := &Member{Table: db.Table(schema.Name{Name: table})}
	if member.Table == nil {
		return fmt.Errorf("there is no table %q any more", table)
	}
	var f *myFamily
	err = s.retry(ctx, func() (err error) {
		f, err = r.load(ctx, s, &Family{Database: db, Table: &schema.Table{Name: j.Table}, Members: []*Member{member}})
		return err
	})
	if err != nil {
		return err
	}
	f.checkNames = map[string]string{}
	for _, check := range f.tables[0].definition.checks {
		if name := myRealName(j, myCheckNote, check.name); name != check.name {
			f.checkNames[check.name] = name
		}
	}
	if len(f.checkNames) == 0 {
		return nil
	}
	p := new(Plan)
	if err := f.findObstacles(ctx, s, p); err != nil {
		return err
	}
	if p.Refused() {
		return fmt.Errorf("the key is converted, but the checks of %s keep their stand-in names until this is put right: %s",
			table, strings.Join(slices.Concat(p.Obstacles, p.Grants), "; "))
	}
	for _, n := range f.notes() {
		if len(n.Names) == 2 && myRealName(j, n.Kind, n.Names[1]) != n.Names[0] {
			j.Notes = append(j.Notes, n)
		}
	}
	j.Position = position{}
	if err := s.save(ctx); err != nil {
		return err
	}
	return myRunAll(ctx, s, slices.Concat(f.prepareSteps(), f.swapSteps(), r.tidySteps(j, only)))
}

// myRunAll runs steps as parts of the current one.
func myRunAll(ctx context.Context, s *session, steps []Step) error {
	for _, step := range steps {
		if err := step.run(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", step.Title, err)
		}
	}
	return nil
}
