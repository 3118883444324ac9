package convert

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// An Outcome says how a run ended.
type Outcome string

// The outcomes.
const (
	// Unchanged says that there was nothing to convert, or nothing to abort.
	Unchanged Outcome = "unchanged"
	// Paused says that the run stopped before the swap.
	Paused    Outcome = "paused"
	Converted Outcome = "converted"
	Aborted   Outcome = "aborted"
	// Refused is for a caller that reports a [RefusedError] as a result.
	Refused Outcome = "refused"
)

// A Result is the end of a run, with the plan that it followed.
type Result struct {
	Outcome Outcome `json:"outcome"`
	Plan    *Plan   `json:"plan"`
}

// Preview returns the plan for a request. It changes nothing.
func Preview(ctx context.Context, db *sql.DB, request Request, options Options) (*Plan, error) {
	s, err := openRun(ctx, db, options)
	if err != nil {
		return nil, err
	}
	defer s.close()
	found, err := s.survey(ctx, request)
	if err != nil {
		return nil, err
	}
	p, _, err := s.plan(ctx, found)
	return p, err
}

// Execute runs a conversion, or resumes it. If the plan has obstacles, the error
// is a [*RefusedError]. The pool must allow two connections, except on SQLite.
func Execute(ctx context.Context, db *sql.DB, request Request, options Options) (*Result, error) {
	s, err := openRun(ctx, db, options)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.lock(ctx); err != nil {
		return nil, err
	}
	found, err := s.survey(ctx, request)
	if err != nil {
		return nil, err
	}
	// After the first round's swap, only the journal shows that it needed confirming.
	confirmsWidening := s.Journal != nil && len(s.Journal.NotesOf(recipe.ConfirmationNote)) > 0
	if s.Journal != nil { // the second round starts anew, and needs the first one's decisions
		request.Not = slices.Concat(s.Journal.Request.Not, request.Not)
	}
	first, dropsCounter, err := s.round(ctx, request, found)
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
	second.Plan.Follow(first.Plan)
	return second, nil
}

// secondRound takes the counter away from a key that is wide now. Unless that is
// confirmed, it does only what the next release needs in order to write.
func (s *run) secondRound(ctx context.Context, request Request) (*Result, error) {
	if !s.Options.Swap {
		found, err := s.survey(ctx, request)
		if err != nil {
			return nil, err
		}
		p, f, err := s.plan(ctx, found)
		if err != nil {
			return nil, err
		}
		if f.DropsCounter && !p.PreparesDeploy {
			return &Result{Paused, p}, nil
		}
	}
	found, err := s.survey(ctx, request)
	if err != nil {
		return nil, err
	}
	result, _, err := s.round(ctx, request, found)
	return result, err
}

// round takes one plan as far as the options allow.
func (s *run) round(ctx context.Context, request Request, found *survey) (result *Result, dropsCounter bool, err error) {
	p, f, err := s.plan(ctx, found)
	if err != nil {
		return nil, false, err
	}
	if s.Journal == nil {
		p.RefuseUndecided()
	}
	switch {
	case p.Refused():
		return nil, false, &RefusedError{Plan: p}
	case s.Journal == nil && len(p.Steps) == 0:
		return &Result{Unchanged, p}, false, nil
	}
	s.Event = Event{Steps: len(p.Steps)}
	if f != nil {
		dropsCounter = f.DropsCounter
		// A plan that is one step needs no journal.
		if s.Journal == nil && len(p.Steps) > 1 {
			if err := s.Begin(ctx, recipe.NewJournal(found.request, f, p)); err != nil {
				return nil, false, err
			}
		}
		if err := s.runPhase(ctx, Prepare, p.Phase(Prepare)); err != nil {
			return nil, false, err
		}
		if s.Options.NoSwap || p.NeedsConfirmation && !s.Options.Swap {
			return &Result{Paused, p}, dropsCounter, nil
		}
		if err := s.swap(ctx, request, p); err != nil {
			return nil, false, err
		}
	}
	if s.Journal != nil {
		if err := s.runPhase(ctx, Finish, s.Recipe.Finish(s.Journal)); err != nil {
			return nil, false, err
		}
		err = s.End(ctx, found.table)
	}
	return &Result{Converted, p}, dropsCounter, err
}

// swap runs the Swap phase. Hours may have passed since the plan was made, so it
// plans again first.
func (s *run) swap(ctx context.Context, request Request, p *Plan) error {
	if s.Journal != nil {
		found, err := s.survey(ctx, request)
		if err != nil {
			return err
		}
		if s.Journal == nil {
			return fmt.Errorf("the journal of the conversion of %s has been removed", p.Table)
		}
		if p, _, err = s.plan(ctx, found); err != nil {
			return err
		}
		if p.Refused() {
			return &RefusedError{Plan: p}
		}
		s.Journal.Notes, s.Journal.Done, s.Journal.Position = p.Notes, 0, recipe.Position{}
	}
	if err := s.WaitForReplicas(ctx); err != nil {
		return err
	}
	return s.runPhase(ctx, Swap, p.Phase(Swap))
}

// runPhase runs the steps of a phase that are not done, and moves the journal on to the next phase.
func (s *run) runPhase(ctx context.Context, phase Phase, steps []Step) error {
	j := s.Journal
	if j == nil {
		j = &recipe.Journal{Phase: phase}
	}
	for i, step := range steps {
		s.Event = Event{Step: s.Event.Step + 1, Steps: s.Event.Steps, Title: step.Title, Phase: phase}
		if j.Phase != phase || i < j.Done {
			continue
		}
		j.Step, j.Steps, j.Title = s.Event.Step, s.Event.Steps, step.Title
		j.Swapping = phase == Swap && i == len(steps)-1
		if err := s.Save(ctx); err != nil {
			return err
		}
		if err := s.runStep(ctx, step); err != nil {
			return fmt.Errorf("step %d of %d (%s): %w", s.Event.Step, s.Event.Steps, step.Title, err)
		}
		j.Done, j.Position = i+1, recipe.Position{}
	}
	if next, ok := map[Phase]Phase{Prepare: Swap, Swap: Finish}[phase]; ok && j.Phase == phase {
		j.Phase, j.Done, j.Swapping = next, 0, false
	}
	return s.Save(ctx)
}

func (s *run) runStep(ctx context.Context, step Step) error {
	s.Report(Started)
	err := context.Cause(ctx)
	switch {
	case err != nil:
	case step.Run != nil:
		err = step.Run(ctx, s.Session)
	case step.Atomic:
		err = s.Retry(ctx, func() error {
			return s.Transaction(ctx, func() error { return s.Send(ctx, step.SQL...) })
		})
	default:
		err = s.Exec(ctx, step.SQL...)
	}
	if err != nil {
		return err
	}
	s.Report(Ended)
	return context.Cause(ctx)
}
