package convert

import (
	"context"
	"database/sql"
	"fmt"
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
	s, err := openSession(ctx, db, options)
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

// confirmationNote is the kind of note which says that the swap of the wide
// columns needs Options.Swap. That one confirmation must not take the counter
// away too, because the old writers still rely on it.
const confirmationNote = "confirmation"

// Execute runs a conversion, or resumes it. If the plan has obstacles, the error
// is a [*RefusedError]. The pool must allow two connections, except on SQLite.
func Execute(ctx context.Context, db *sql.DB, request Request, options Options) (*Result, error) {
	s, err := openSession(ctx, db, options)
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
	confirmsWidening := s.journal != nil && len(s.journal.notes(confirmationNote)) > 0
	first, dropsCounter, err := s.round(ctx, request, found)
	if err != nil || request.To != Snowflake || first.Outcome != Converted || dropsCounter {
		return first, err
	}
	if confirmsWidening || first.Plan.NeedsConfirmation {
		s.options.Swap = false // it has confirmed the first swap, and the second needs a run of its own
	}
	second, err := s.secondRound(ctx, request)
	if err != nil {
		return nil, err
	}
	if second.Outcome == Unchanged {
		return first, nil
	}
	second.Plan.follow(first.Plan)
	return second, nil
}

// secondRound takes the counter away from a key that is wide now. Unless that is
// confirmed, it does only what the next release needs in order to write.
func (s *session) secondRound(ctx context.Context, request Request) (*Result, error) {
	if !s.options.Swap {
		found, err := s.survey(ctx, request)
		if err != nil {
			return nil, err
		}
		p, f, err := s.plan(ctx, found)
		if err != nil {
			return nil, err
		}
		if f.DropsCounter && !p.preparesDeploy {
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
func (s *session) round(ctx context.Context, request Request, found *survey) (result *Result, dropsCounter bool, err error) {
	p, f, err := s.plan(ctx, found)
	switch {
	case err != nil:
		return nil, false, err
	case p.Refused():
		return nil, false, &RefusedError{p}
	case s.journal == nil && len(p.Steps) == 0:
		return &Result{Unchanged, p}, false, nil
	}
	s.event = Event{Steps: len(p.Steps)}
	if f != nil {
		dropsCounter = f.DropsCounter
		// A plan that is one step needs no journal.
		if s.journal == nil && len(p.Steps) > 1 {
			if err := s.begin(ctx, newJournal(found.request, f, p)); err != nil {
				return nil, false, err
			}
		}
		if err := s.runPhase(ctx, Prepare, p.phase(Prepare)); err != nil {
			return nil, false, err
		}
		if s.options.NoSwap || p.NeedsConfirmation && !s.options.Swap {
			return &Result{Paused, p}, dropsCounter, nil
		}
		if err := s.swap(ctx, request, p); err != nil {
			return nil, false, err
		}
	}
	if s.journal != nil {
		if err := s.runPhase(ctx, Finish, s.recipe.finish(s.journal)); err != nil {
			return nil, false, err
		}
		err = s.end(ctx, found.table)
	}
	return &Result{Converted, p}, dropsCounter, err
}

// swap runs the Swap phase. Hours may have passed since the plan was made, so it
// plans again first.
func (s *session) swap(ctx context.Context, request Request, p *Plan) error {
	if s.journal != nil {
		found, err := s.survey(ctx, request)
		if err != nil {
			return err
		}
		if s.journal == nil {
			return fmt.Errorf("the journal of the conversion of %s has been removed", p.Table)
		}
		if p, _, err = s.plan(ctx, found); err != nil {
			return err
		}
		if p.Refused() {
			return &RefusedError{p}
		}
		s.journal.Notes, s.journal.Done, s.journal.Position = p.notes, 0, position{}
	}
	if err := s.waitForReplicas(ctx); err != nil {
		return err
	}
	return s.runPhase(ctx, Swap, p.phase(Swap))
}

// runPhase runs the steps of a phase that are not done, and moves the journal on to the next phase.
func (s *session) runPhase(ctx context.Context, phase Phase, steps []Step) error {
	j := s.journal
	if j == nil {
		j = &journal{Phase: phase}
	}
	for i, step := range steps {
		s.event = Event{Step: s.event.Step + 1, Steps: s.event.Steps, Title: step.Title, Phase: phase}
		if j.Phase != phase || i < j.Done {
			continue
		}
		j.Step, j.Steps, j.Title = s.event.Step, s.event.Steps, step.Title
		j.Swapping = phase == Swap && i == len(steps)-1
		if err := s.save(ctx); err != nil {
			return err
		}
		if err := s.runStep(ctx, step); err != nil {
			return fmt.Errorf("step %d of %d (%s): %w", s.event.Step, s.event.Steps, step.Title, err)
		}
		j.Done, j.Position = i+1, position{}
	}
	if next, ok := map[Phase]Phase{Prepare: Swap, Swap: Finish}[phase]; ok && j.Phase == phase {
		j.Phase, j.Done, j.Swapping = next, 0, false
	}
	return s.save(ctx)
}

func (s *session) runStep(ctx context.Context, step Step) error {
	s.report(Started)
	err := context.Cause(ctx)
	switch {
	case err != nil:
	case step.run != nil:
		err = step.run(ctx, s)
	case step.atomic:
		err = s.retry(ctx, func() error {
			return s.transaction(ctx, func() error { return s.send(ctx, step.SQL...) })
		})
	default:
		err = s.exec(ctx, step.SQL...)
	}
	if err != nil {
		return err
	}
	s.report(Ended)
	return context.Cause(ctx)
}
