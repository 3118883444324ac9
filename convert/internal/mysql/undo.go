package mysql

import (
	"context"
	"slices"

	"github.com/keywright/keywright/convert/internal/mysql/mirror"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

func (r *converter) Undo(_ context.Context, _ *recipe.Session, j *recipe.Journal) ([]recipe.Task, error) {
	return r.undoTasks(j, memberNames(j)), nil
}

// undoTasks removes the copies, in an order that leaves the application working
// after each statement. A copy loses its foreign keys before it goes stale, so that
// its rows hold no parent back, and it outlives the triggers that write to it.
func (r *converter) undoTasks(j *recipe.Journal, members []string) []recipe.Task {
	w, flag := way(j.Back), flagName(j.Table.Name)
	tasks := []recipe.Task{{Phase: recipe.Undo, Title: "Point foreign keys back at the originals", SQL: []string{mirror.SetFlag(flag, false)},
		Run: func(ctx context.Context, s *recipe.Session) error {
			if err := r.pointBack(ctx, s, w, members); err != nil {
				return err
			}
			if err := s.Exec(ctx, mirror.SetFlag(flag, false)); err != nil && !engine.MissingTable(err) {
				return err
			}
			return r.dropForeignKeys(ctx, s, recipe.Map(members, w.copy))
		}}}
	for _, table := range slices.Backward(members) {
		drops := dropTriggers(slices.Concat(mirror.StepTriggers(table), mirror.LogTriggers(table)))
		drops = append(drops, "DROP TABLE IF EXISTS "+engine.MySQL.QuoteList([]string{w.copy(table), w.log(table), (!w).log(table)}))
		tasks = append(tasks, statementsTask(recipe.Undo, "Remove the copy of "+table, drops...))
	}
	return append(tasks, statementsTask(recipe.Undo, "Drop the triggers' flag", "DROP TABLE IF EXISTS "+quote(flag)))
}

func statementsTask(phase recipe.Phase, title string, sql ...string) recipe.Task {
	return recipe.Task{Phase: phase, Title: title, SQL: sql, Run: func(ctx context.Context, s *recipe.Session) error { return s.Exec(ctx, sql...) }}
}

func dropTriggers(names []string) []string {
	return recipe.Map(names, func(name string) string { return "DROP TRIGGER IF EXISTS " + quote(name) })
}

// pointBack makes each neighbour that refers to a copy refer to its original again.
func (r *converter) pointBack(ctx context.Context, s *recipe.Session, w way, members []string) error {
	for _, member := range members {
		var children []string
		err := s.Retry(ctx, func() (err error) {
			children, err = readChildren(ctx, s, w.copy(member))
			return err
		})
		if err != nil {
			return err
		}
		for _, child := range slices.DeleteFunc(children, recipe.Ours) {
			if err := r.restoreForeignKeys(ctx, s, child, w, members); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropForeignKeys drops the foreign keys of some of our own tables, children first.
func (r *converter) dropForeignKeys(ctx context.Context, s *recipe.Session, tables []string) error {
	for _, table := range slices.Backward(tables) {
		if err := r.setForeignKeys(ctx, s, table, nil); err != nil {
			return err
		}
	}
	return nil
}
