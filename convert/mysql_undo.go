package convert

import (
	"context"
	"slices"

	"github.com/keywright/keywright/internal/engine"
)

func (r *mysqlRecipe) undo(_ context.Context, _ *session, j *journal) ([]Step, error) {
	return append(r.undoSteps(j, myMembers(j)),
		Step{Phase: Undo, Title: "Drop the triggers' flag", SQL: []string{"DROP TABLE IF EXISTS " + myQuote(myFlagName(j.Table.Name))}}), nil
}

// undoSteps removes the copies, in an order that leaves the application working
// after each statement. A copy loses its foreign keys before it goes stale, so that
// its rows hold no parent back, and it outlives the triggers that write to it.
func (r *mysqlRecipe) undoSteps(j *journal, members []string) []Step {
	allowDrift := myAllowDrift(myFlagName(j.Table.Name))
	steps := []Step{{Phase: Undo, Title: "Point foreign keys back at the originals", SQL: []string{allowDrift},
		run: func(ctx context.Context, s *session) error {
			if err := r.pointBack(ctx, s, members); err != nil {
				return err
			}
			if err := s.exec(ctx, allowDrift); !engine.MissingTable(err) {
				return err
			}
			return nil
		}}}
	for _, table := range slices.Backward(members) {
		var drops []string
		for _, event := range slices.Backward(myEvents) {
			drops = append(drops, "DROP TRIGGER IF EXISTS "+myQuote(mySyncName(table, event)))
		}
		drops = append(drops, "DROP TABLE IF EXISTS "+myQuote(myCopyName(table)))
		steps = append(steps, Step{Phase: Undo, Title: "Remove the copy of " + table, SQL: drops,
			run: func(ctx context.Context, s *session) error {
				if err := r.dropForeignKeys(ctx, s, myCopyName(table)); err != nil {
					return err
				}
				return s.exec(ctx, drops...)
			}})
	}
	return steps
}

// pointBack makes each neighbour that refers to a copy refer to its original again.
func (r *mysqlRecipe) pointBack(ctx context.Context, s *session, members []string) error {
	for _, member := range members {
		var children []string
		err := s.retry(ctx, func() (err error) {
			children, err = myChildren(ctx, s, myCopyName(member))
			return err
		})
		if err != nil {
			return err
		}
		for _, child := range slices.DeleteFunc(children, ours) {
			if err := r.restoreForeignKeys(ctx, s, child, members); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropForeignKeys drops the foreign keys of one of our own tables, if it exists.
func (r *mysqlRecipe) dropForeignKeys(ctx context.Context, s *session, table string) error {
	return r.ensure(ctx, s, func() ([]string, error) {
		d, err := myReadDefinition(ctx, s, table)
		if engine.MissingTable(err) || err == nil && len(d.foreignKeys) == 0 {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		drops := myMap(d.foreignKeys, func(key myForeignKey) string { return "DROP FOREIGN KEY " + myQuote(key.name) })
		return []string{myAlter(table, append(drops, myInPlace)...)}, nil
	})
}
