package convert

// The way back is a conversion too, from the new tables to the old ones. Its
// copies exist already, and it waits before its swap. Revert does that swap, and
// DropKept aborts it.

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// ErrNotKept says that there are no old tables to go back to.
var ErrNotKept = errors.New("no conversion has kept the old tables of this key: only a swap with --keep-old can be reverted")

const keptAdvice = "The old tables are kept, and each write goes to them too. Alter none of these tables until you drop the old ones with --finish, or go back to them with --revert."

// keep brings the old tables in step after a swap, and notes that in the result.
// The conversion stands even if they cannot hold what has been written since.
func (s *run) keep(ctx context.Context, request Request, result *Result) error {
	result.Kept = true
	recipe.AddOnce(&result.Plan.Application, recipe.Lasting(result.Plan, keptAdvice))
	_, err := s.prepareWayBack(ctx, request, false)
	if errors.As(err, new(*RefusedError)) || errors.Is(err, recipe.ErrUnfit) {
		recipe.AddOnce(&result.Plan.Warnings, fmt.Sprintf("As things are, --revert would be refused: %v.", err))
		return nil
	}
	return err
}

// prepareWayBack turns the journal round if it is not yet, and runs the Prepare phase of the way back.
func (s *run) prepareWayBack(ctx context.Context, request Request, willSwap bool) (*recipe.Draft, error) {
	if j := s.Journal; !j.Back {
		j.Back, j.KeepsOld, j.Earlier, j.Notes = true, false, j.Notes, nil
		j.Fingerprint, j.Proofs, j.Outlasted = "", nil, false
		j.Start(Prepare)
		if err := s.Save(ctx); err != nil {
			return nil, err
		}
	}
	found, err := s.survey(ctx, request)
	if err != nil {
		return nil, err
	}
	p, f, err := s.plan(ctx, found)
	if err != nil {
		return nil, err
	}
	if p.Refused() {
		return nil, &RefusedError{Plan: p.Plan}
	}
	if willSwap {
		s.Expect(p.Tasks)
	} else {
		s.Expect(p.Phase(Prepare))
	}
	return p, s.prepare(ctx, found, f, p)
}

// resumeKept is Execute once the journal records the way back.
func (s *run) resumeKept(ctx context.Context, found *survey) (*Result, error) {
	switch s.Journal.Phase {
	case Finish:
		return nil, errors.New("a revert was interrupted after its swap: end it with --revert")
	case Undo:
		return nil, errors.New("the old tables are half dropped: end that with --finish")
	}
	result := &Result{Outcome: Converted, Plan: s.newDraft(found).Plan}
	return result, s.keep(ctx, found.request, result)
}

// Revert swaps the tables back that Options.KeepOld has kept, with every write made
// since. It fails while a row has a value that they cannot hold. The request needs only its table.
func Revert(ctx context.Context, db *sql.DB, request Request, options Options) (*Result, error) {
	options.Swap = true
	return withLock(ctx, db, Request{Table: request.Table}, options, func(s *run, found *survey) (*Result, error) {
		j, p := s.Journal, s.newDraft(found)
		switch {
		case j == nil || !j.Back && (!j.KeepsOld || j.Phase != Finish):
			return nil, ErrNotKept
		case j.Phase == Undo:
			return nil, errors.New("the old tables are half dropped, so there is no way back: end that with --finish")
		case j.Phase == Finish: // of either swap
			p.Add(s.Online.Finish(j)...)
			s.Expect(p.Tasks)
			if err := s.finish(ctx); err != nil || j.Back {
				return &Result{Outcome: Reverted, Plan: p.Plan}, err
			}
		}
		p, err := s.prepareWayBack(ctx, found.request, true)
		if err == nil {
			err = s.swap(ctx, found.request, p)
		}
		if errors.Is(err, recipe.ErrUnfit) {
			return nil, fmt.Errorf("the old tables cannot hold what has been written since the swap, so nothing was reverted: %w", err)
		} else if err != nil {
			return nil, err
		}
		return &Result{Outcome: Reverted, Plan: p.Plan}, s.finish(ctx)
	})
}

// DropKept drops the tables that Options.KeepOld has kept, and so ends the
// conversion. The request needs only its table.
func DropKept(ctx context.Context, db *sql.DB, request Request, options Options) (*Result, error) {
	return withLock(ctx, db, Request{Table: request.Table}, options, func(s *run, found *survey) (*Result, error) {
		j, p := s.Journal, s.newDraft(found)
		switch {
		case j == nil:
			return &Result{Outcome: Unchanged, Plan: p.Plan}, s.endEmptyJournal(ctx, found)
		case j.Back && j.Phase == Finish:
			return nil, errors.New("a revert was interrupted after its swap: end it with --revert")
		case !j.Back && j.Phase != Finish:
			return nil, errors.New("the conversion has not swapped yet: go on with --execute, or remove the copy with --abort")
		case j.Back:
			if err := s.undo(ctx, p); err != nil {
				return nil, err
			}
			j.Notes = j.Earlier
			fallthrough
		case j.KeepsOld: // the Finish phase now has other steps
			j.Back, j.KeepsOld, j.Earlier = false, false, nil
			j.Start(Finish)
		}
		tasks := s.Online.Finish(j)
		p.Add(tasks...)
		s.Expect(tasks)
		return &Result{Outcome: Finished, Plan: p.Plan}, s.finish(ctx)
	})
}
