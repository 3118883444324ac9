package convert

import (
	"context"
	"database/sql"
	"slices"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// An Outcome says how a run ended.
type Outcome string

// The outcomes.
const (
	// Unchanged says that there was nothing to convert, or nothing to remove.
	Unchanged Outcome = "unchanged"
	// Paused says that the run stopped before the swap.
	Paused    Outcome = "paused"
	Converted Outcome = "converted"
	Aborted   Outcome = "aborted"
	Reverted  Outcome = "reverted"
	// Finished says that the kept tables were dropped.
	Finished Outcome = "finished"
	// Refused is for a caller that reports a [RefusedError] as a result.
	Refused Outcome = "refused"
)

// A Result is the end of a run, with the plan that it followed.
type Result struct {
	Outcome Outcome `json:"outcome"`
	Plan    *Plan   `json:"plan"`
	// Kept says that the old tables are still there, for [Revert] or [DropKept].
	Kept bool `json:"kept"`
}

// Preview returns the plan for a request. It changes nothing.
func Preview(ctx context.Context, db *sql.DB, request Request, options Options) (*Plan, error) {
	s, err := openRun(ctx, db, options)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	found, err := s.survey(ctx, request)
	if err != nil {
		return nil, err
	}
	if s.Journal != nil && s.Journal.Back {
		p := s.newDraft(found)
		p.Warn(keptAdvice)
		return p.Plan, nil
	}
	p, _, err := s.plan(ctx, found)
	if err != nil {
		return nil, err
	}
	return p.Plan, nil
}

// Execute runs a conversion, or resumes it. If the plan has obstacles, the error
// is a [*RefusedError]. The pool must allow two connections, except on SQLite. It
// is quicker with one more than Options.Workers, and a busy PostgreSQL may need
// one for each table for the moment of the swap.
func Execute(ctx context.Context, db *sql.DB, request Request, options Options) (*Result, error) {
	return withLock(ctx, db, request, options, func(s *run, found *survey) (*Result, error) {
		if s.Journal != nil && s.Journal.Back {
			return s.resumeKept(ctx, found)
		}
		// After the first round's swap, only the journal shows that it needed confirming.
		confirmsWidening := len(s.Journal.NotesOf(recipe.ConfirmationNote)) > 0
		if j := s.Journal; j != nil { // the second round starts anew, and needs the first one's decisions
			request.Table, request.With, request.Not = found.request.Table, found.request.With, slices.Concat(j.Request.Not, request.Not)
		}
		first, dropsCounter, err := s.round(ctx, found)
		if err != nil || request.To != Snowflake || first.Outcome != Converted || dropsCounter {
			return first, err
		}
		if confirmsWidening || first.Plan.NeedsConfirmation {
			s.Options.Swap = false // it has confirmed the first swap, and the second needs a run of its own
		}
		second, err := s.secondRound(ctx, request)
		if err != nil {
			return nil, err
		}
		if second.Outcome == Unchanged {
			return first, nil
		}
		follow(&second.Plan.Warnings, first.Plan.Warnings)
		follow(&second.Plan.Application, first.Plan.Application)
		return second, nil
	})
}

// follow puts the advice of an earlier round before this one's.
func follow(advice *[]string, earlier []string) {
	later := *advice
	*advice = slices.Clone(earlier)
	recipe.AddOnce(advice, later...)
}

// secondRound takes the counter away from a key that is wide now. Unless that is
// confirmed, it does only what the next release needs in order to write.
func (s *run) secondRound(ctx context.Context, request Request) (*Result, error) {
	found, err := s.survey(ctx, request)
	if err != nil {
		return nil, err
	}
	if !s.Options.Swap {
		p, f, err := s.plan(ctx, found)
		if err != nil {
			return nil, err
		}
		if f.DropsCounter && !p.PreparesDeploy {
			return &Result{Outcome: Paused, Plan: p.Plan}, nil
		}
	}
	result, _, err := s.round(ctx, found)
	return result, err
}

// round takes one plan as far as the options allow.
func (s *run) round(ctx context.Context, found *survey) (result *Result, dropsCounter bool, err error) {
	p, f, err := s.plan(ctx, found)
	if err != nil {
		return nil, false, err
	}
	if s.Journal == nil {
		p.RefuseUndecided()
	}
	switch {
	case p.Refused():
		return nil, false, &RefusedError{Plan: p.Plan}
	case s.Journal == nil && len(p.Steps) == 0:
		return &Result{Outcome: Unchanged, Plan: p.Plan}, false, nil
	}
	s.Expect(p.Tasks)
	if f != nil {
		dropsCounter = f.DropsCounter
		if err := s.prepare(ctx, found, f, p); err != nil {
			return nil, false, err
		}
		if s.Options.NoSwap || p.NeedsConfirmation && !s.Options.Swap {
			return &Result{Outcome: Paused, Plan: p.Plan}, dropsCounter, nil
		}
		if err := s.swap(ctx, found.request, p); err != nil {
			return nil, false, err
		}
	}
	result = &Result{Outcome: Converted, Plan: p.Plan}
	if err := s.finish(ctx); err != nil || s.Journal == nil {
		return result, dropsCounter, err
	}
	return result, dropsCounter, s.keep(ctx, found.request, result)
}
