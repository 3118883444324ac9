package convert

import (
	"context"
	"errors"
	"fmt"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// prepare begins the journal if there is none, and runs the Prepare phase.
func (s *run) prepare(ctx context.Context, found *survey, f *recipe.Family, p *recipe.Draft) error {
	if p.Setup != nil {
		if err := p.Setup(ctx, s.Session); err != nil {
			return err
		}
	}
	// A plan that is one step needs no journal.
	if s.Journal == nil && len(p.Steps) > 1 {
		if err := s.Begin(ctx, recipe.NewJournal(found.request, f, p)); err != nil {
			return err
		}
	}
	if j := s.Journal; j != nil {
		j.KeepsOld = s.KeepsOld()
		if j.Fingerprint == "" { // the way back has just begun
			j.Fingerprint, j.Notes = p.Fingerprint(), p.Notes
		}
	}
	return s.runPhase(ctx, Prepare, p.Phase(Prepare))
}

// mostSwaps is how often the Swap phase starts again because a copy has missed a write.
const mostSwaps = 8

// swap runs the Swap phase. Hours may have passed since the plan was made, so it
// plans again first.
func (s *run) swap(ctx context.Context, request Request, p *recipe.Draft) error {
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
		s.Journal.Notes = p.Notes
	}
	if p.NeedsConfirmation && !s.Options.Swap {
		p.Refuse("the swap has come to need --swap since the run began: read the plan again")
	}
	if p.Obstacles = append(p.Obstacles, p.BeforeSwap...); p.Refused() {
		return &RefusedError{Plan: p.Plan}
	}
	for try := 1; ; try++ {
		if s.Journal != nil {
			s.Journal.Done = 0
		}
		if err := s.Throttle(ctx); err != nil {
			return err
		}
		err := s.runPhase(ctx, Swap, p.Phase(Swap))
		if errors.Is(err, recipe.ErrBehind) && try < mostSwaps {
			s.Leave(p.Phase(Swap)[:s.Journal.Done+1])
			continue
		}
		if err != nil && p.Retreat != nil && ctx.Err() == nil {
			err = errors.Join(err, p.Retreat(ctx, s.Session))
		}
		return err
	}
}

// finish runs the Finish phase. It then ends the journal, unless the old tables are kept.
func (s *run) finish(ctx context.Context) error {
	j := s.Journal
	if j == nil {
		return nil
	}
	if err := s.runPhase(ctx, Finish, s.Online.Finish(j)); err != nil || j.KeepsOld {
		return err
	}
	return s.End(ctx, j.Table)
}

// runPhase runs the tasks of a phase that are not done, and moves the journal on to the next phase.
func (s *run) runPhase(ctx context.Context, phase Phase, tasks []recipe.Task) error {
	j := s.Journal
	if j == nil {
		j = &recipe.Journal{Phase: phase}
	}
	for i, task := range tasks {
		event := s.Enter(task)
		if j.Phase != phase || i < j.Done {
			continue
		}
		j.Step, j.Steps, j.Title, j.Share, j.Left = event.Step, event.Steps, event.Title, event.Share, event.Left
		j.Swapping = phase == Swap && i == len(tasks)-1
		if err := s.Save(ctx); err != nil {
			return err
		}
		if err := s.runTask(ctx, task); err != nil {
			return fmt.Errorf("step %d of %d (%s): %w", event.Step, event.Steps, task.Title, err)
		}
		j.Done, j.Position = i+1, recipe.Position{}
	}
	if next, ok := map[Phase]Phase{Prepare: Swap, Swap: Finish}[phase]; ok && j.Phase == phase {
		j.Start(next)
	}
	return s.Save(ctx)
}

func (s *run) runTask(ctx context.Context, task recipe.Task) error {
	s.Report(Started)
	err := context.Cause(ctx)
	switch {
	case err != nil:
	case task.Run != nil:
		err = task.Run(ctx, s.Session)
	case task.Atomic:
		err = s.Retry(ctx, func() error {
			return s.Transaction(ctx, func() error { return s.Send(ctx, task.SQL...) })
		})
	default:
		err = s.Exec(ctx, task.SQL...)
	}
	if err != nil {
		return err
	}
	s.Report(Ended)
	return context.Cause(ctx)
}
