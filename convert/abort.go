package convert

import (
	"context"
	"database/sql"
	"errors"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// ErrSwapped says that it is too late to abort.
var ErrSwapped = errors.New("the swap is done, so the conversion cannot be aborted: run it with --execute to finish")

// Abort removes everything that a conversion has added. The request needs only its table.
func Abort(ctx context.Context, db *sql.DB, request Request, options Options) (*Result, error) {
	s, err := openRun(ctx, db, options)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.lock(ctx); err != nil {
		return nil, err
	}
	found, err := s.survey(ctx, Request{Table: request.Table})
	if err != nil {
		return nil, err
	}
	result := &Result{Unchanged, s.newPlan(found)}
	if j := s.Journal; j != nil {
		if j.Phase == Finish {
			return nil, ErrSwapped
		}
		if result.Plan.Steps, err = s.Recipe.Undo(ctx, s.Session, j); err != nil {
			return nil, err
		}
		// From here on the copy is incomplete, so no run may resume it.
		j.Phase, j.Done, j.Position = Undo, 0, recipe.Position{}
		s.Event = Event{Steps: len(result.Plan.Steps)}
		if err := s.runPhase(ctx, Undo, result.Plan.Steps); err != nil {
			return nil, err
		}
		result.Outcome = Aborted
	}
	// A run that was killed at its very start leaves a journal's table with no row.
	if found.database.Table(recipe.JournalName(found.table)) != nil {
		err = s.End(ctx, found.table)
	}
	return result, err
}
