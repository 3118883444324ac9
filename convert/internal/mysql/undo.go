package mysql

import (
	"context"
	"slices"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

func (r *converter) Undo(_ context.Context, _ *recipe.Session, j *recipe.Journal) ([]recipe.Step, error) {
	return append(r.undoSteps(j, memberNames(j)),
		recipe.Step{Phase: recipe.Undo, Title: "Drop the triggers' flag", SQL: []string{"DROP TABLE IF EXISTS " + quote(flagName(j.Table.Name))}}), nil
}

// undoSteps removes the copies, in an order that leaves the application working
// after each statement. A copy loses its foreign keys before it goes stale, so that
// its rows hold no parent back, and it outlives the triggers that write to it.
func (r *converter) undoSteps(j *recipe.Journal, members []string) []recipe.Step {
	allowDrift := allowDrift(flagName(j.Table.Name))
	steps := []recipe.Step{{Phase: recipe.Undo, Title: "Point foreign keys back at the originals", SQL: []string{allowDrift},
		Run: func(ctx context.Context, s *recipe.Session) error {
			if err := r.pointBack(ctx, s, members); err != nil {
				return err
			}
			if err := s.Exec(ctx, allowDrift); !engine.MissingTable(err) {
				return err
			}
			return nil
		}}}
	for _, table := range slices.Backward(members) {
		var drops []string
		for _, event := range slices.Backward(triggerEvents) {
			drops = append(drops, "DROP TRIGGER IF EXISTS "+quote(syncName(table, event)))
		}
		drops = append(drops, "DROP TABLE IF EXISTS "+quote(copyName(table)))
		steps = append(steps, recipe.Step{Phase: recipe.Undo, Title: "Remove the copy of " + table, SQL: drops,
			Run: func(ctx context.Context, s *recipe.Session) error {
				if err := r.dropForeignKeys(ctx, s, copyName(table)); err != nil {
					return err
				}
				return s.Exec(ctx, drops...)
			}})
	}
	return steps
}

// pointBack makes each neighbour that refers to a copy refer to its original again.
func (r *converter) pointBack(ctx context.Context, s *recipe.Session, members []string) error {
	for _, member := range members {
		var children []string
		err := s.Retry(ctx, func() (err error) {
			children, err = readChildren(ctx, s, copyName(member))
			return err
		})
		if err != nil {
			return err
		}
		for _, child := range slices.DeleteFunc(children, recipe.Ours) {
			if err := r.restoreForeignKeys(ctx, s, child, members); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropForeignKeys drops the foreign keys of one of our own tables, if it exists.
func (r *converter) dropForeignKeys(ctx context.Context, s *recipe.Session, table string) error {
	return r.Ensure(ctx, s, func() ([]string, error) {
		d, err := readDefinition(ctx, s, table)
		if engine.MissingTable(err) || err == nil && len(d.ForeignKeys) == 0 {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		drops := mapTo(d.ForeignKeys, func(key foreignKey) string { return "DROP FOREIGN KEY " + quote(key.Name) })
		return []string{alter(table, append(drops, inPlace)...)}, nil
	})
}
