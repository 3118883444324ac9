package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// restoreChecks gives a table's checks their real names. MySQL can add a check
// only by copying the table, and the names were taken while the first copy was
// made. So the table is converted once more, to the types that it has.
//
// Whatever an interrupted attempt left is cleared first.
func (r *converter) restoreChecks(ctx context.Context, s *recipe.Session, table string) error {
	j, only := s.Journal, []string{table}
	left := r.tidyTasks(j, only)
	if swapped, err := swapBegun(ctx, s, false, only); err != nil {
		return err
	} else if !swapped {
		left = append(r.undoTasks(j, only), left...)
	}
	if err := runAll(ctx, s, left); err != nil {
		return err
	}
	db, err := r.Read(ctx, s, j.Request, false)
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
	p := &recipe.Draft{Plan: new(recipe.Plan)}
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
	j.Position, j.Proofs, j.Outlasted = recipe.Position{}, nil, false
	if err := s.Save(ctx); err != nil {
		return err
	}
	p.Add(f.tasks()...)
	if err := runAll(ctx, s, p.Phase(recipe.Prepare)); err != nil {
		return err
	}
	// The copier gives up on a copy that keeps falling behind.
	for err = recipe.ErrBehind; errors.Is(err, recipe.ErrBehind); {
		err = runAll(ctx, s, p.Phase(recipe.Swap))
	}
	if err != nil {
		return err
	}
	return runAll(ctx, s, r.tidyTasks(j, only))
}

// runAll runs tasks as parts of the current one.
func runAll(ctx context.Context, s *recipe.Session, tasks []recipe.Task) error {
	for _, task := range tasks {
		if err := task.Run(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", task.Title, err)
		}
	}
	return nil
}
