package convert

import (
	"context"
	"database/sql"
	"errors"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// ErrSwapped says that it is too late to abort.
var ErrSwapped = errors.New("the swap is done, so the conversion cannot be aborted: end it with --finish or, if it has kept the old tables, go back with --revert")

// Abort removes everything that a conversion has added. The request needs only its table.
func Abort(ctx context.Context, db *sql.DB, request Request, options Options) (*Result, error) {
	return withLock(ctx, db, Request{Table: request.Table}, options, func(s *run, found *survey) (*Result, error) {
		p := s.newDraft(found)
		switch j := s.Journal; {
		case j == nil:
			return &Result{Outcome: Unchanged, Plan: p.Plan}, s.endEmptyJournal(ctx, found)
		case j.Phase == Finish || j.Back:
			return nil, ErrSwapped
		}
		if err := s.undo(ctx, p); err != nil {
			return nil, err
		}
		return &Result{Outcome: Aborted, Plan: p.Plan}, s.End(ctx, found.table)
	})
}

// undo removes the copies, and adds its steps to p.
func (s *run) undo(ctx context.Context, p *recipe.Draft) error {
	tasks, err := s.Online.Undo(ctx, s.Session, s.Journal)
	if err != nil {
		return err
	}
	p.Add(tasks...)
	// From here on the copy is incomplete, so no run may resume it.
	s.Journal.Start(Undo)
	s.Expect(tasks)
	return s.runPhase(ctx, Undo, tasks)
}

// endEmptyJournal drops what a run leaves that is killed at its very start: a journal's table with no row.
func (s *run) endEmptyJournal(ctx context.Context, found *survey) error {
	if s.Online == nil {
		return nil
	}
	return s.End(ctx, found.table)
}
