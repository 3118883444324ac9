package copier

import (
	"context"
	"fmt"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
)

const (
	// politeJoins is how often a copy is joined before writers are made to give way.
	politeJoins = 2
	// mostJoins is how often it is joined before the run gives up.
	mostJoins = 8
)

// settle returns once each copy is proved, its log is empty, and no snapshot is older than its last replay.
func (c *Copier) settle(ctx context.Context, s *recipe.Session) error {
	j := s.Journal
	for waited := false; ; {
		if err := c.join(ctx, s); err != nil {
			return err
		}
		// A writer with an old snapshot can void a proof, so the first wait comes before it.
		if j.Outlasted || waited {
			proved, compared, err := c.proveAll(ctx, s)
			switch {
			case err != nil || proved && !compared && j.Outlasted:
				return err
			case !proved || j.Outlasted:
				continue
			}
		}
		if err := c.Family.Outlast(ctx, s); err != nil {
			return err
		}
		waited, j.Outlasted = true, true
		if err := s.Save(ctx); err != nil {
			return err
		}
	}
}

// join puts each copy in step that is behind.
func (c *Copier) join(ctx context.Context, s *recipe.Session) error {
	var behind []Table
	for _, t := range c.Tables {
		if late, err := isBehind(ctx, s, t); err != nil {
			return err
		} else if late {
			behind = append(behind, t)
			c.void(s.Journal, t, map[Table]bool{})
		}
	}
	if len(behind) > 0 {
		// The log is the only sign that a proof is void, so the journal must say so first.
		s.Journal.Outlasted = false
		if err := s.Save(ctx); err != nil {
			return err
		}
		if err := c.Family.Loosen(ctx, s, false); err != nil {
			return err
		}
	}
	for _, t := range behind {
		if err := c.count(ctx, s, t); err != nil {
			return err
		}
		if err := t.Join(ctx, s, c.joins[t] > politeJoins); err != nil {
			return fmt.Errorf("replay the log of %s: %w", t.Title(), err)
		}
	}
	return nil
}

func isBehind(ctx context.Context, s *recipe.Session, t Table) (behind bool, err error) {
	err = s.Retry(ctx, func() error {
		behind, err = t.Behind(ctx, s)
		return err
	})
	return behind, err
}

// void forgets the proof of a table, and of those that it can spoil.
func (c *Copier) void(j *recipe.Journal, t Table, seen map[Table]bool) {
	seen[t] = true
	delete(j.Proofs, t.Title())
	if strings.HasPrefix(j.Position.Of, walkName(t, "")) {
		j.Position = recipe.Position{}
	}
	for _, other := range c.Tables {
		if !seen[other] && c.Family.Reaches(t, other) {
			c.void(j, other, seen)
		}
	}
}

// count notes one more try for a table. If the tries do not help, it returns the cause.
func (c *Copier) count(ctx context.Context, s *recipe.Session, t Table) error {
	if c.joins == nil {
		c.joins = map[Table]int{}
	}
	c.joins[t]++
	if tries := c.joins[t]; tries != politeJoins+1 && tries <= mostJoins {
		return nil
	}
	p := &recipe.Draft{Plan: new(recipe.Plan), Scans: c.Scans}
	switch err := s.RunScans(ctx, p); {
	case err != nil:
		return err
	case p.Refused():
		return fmt.Errorf("%w: %s: correct those rows", recipe.ErrUnfit, strings.Join(p.Obstacles, "; "))
	case c.joins[t] > mostJoins:
		return fmt.Errorf("the copy of %s still differs after %d tries, so nothing was swapped", t.Title(), mostJoins)
	}
	return nil
}

func walkName(t Table, stamp string) string { return fmt.Sprintf("prove %q %s", t.Title(), stamp) }

// proveAll proves the tables that have no proof, until one differs. It also reports whether it compared any.
func (c *Copier) proveAll(ctx context.Context, s *recipe.Session) (proved, compared bool, err error) {
	j := s.Journal
	stamps, err := c.stamps(ctx, s)
	if err != nil {
		return false, false, err
	}
	var done int64
	for _, t := range c.Tables {
		from, to := float64(done)/float64(c.bytes()+1), float64(done+t.Bytes()+1)/float64(c.bytes()+1)
		done += t.Bytes()
		if j.Proofs[t.Title()] == stamps[t.Title()] {
			continue
		}
		if !compared {
			if err := c.Family.Loosen(ctx, s, true); err != nil {
				return false, false, err
			}
		}
		compared = true
		if equal, err := c.prove(ctx, s, t, walkName(t, stamps[t.Title()]), from, to); !equal || err != nil {
			return false, true, err
		}
		if j.Proofs == nil {
			j.Proofs = map[string]string{}
		}
		j.Proofs[t.Title()] = stamps[t.Title()]
		if err := s.Save(ctx); err != nil {
			return false, true, err
		}
	}
	return true, compared, nil
}

// stamps returns the tables' stamps, and voids each proof that was made under another.
func (c *Copier) stamps(ctx context.Context, s *recipe.Session) (stamps map[string]string, err error) {
	err = s.Retry(ctx, func() error {
		stamps, err = c.Family.Stamps(ctx, s)
		return err
	})
	for _, t := range c.Tables {
		switch proof, proved := s.Journal.Proofs[t.Title()]; {
		case err != nil:
		case stamps[t.Title()] == "":
			err = fmt.Errorf("%s or its copy is gone: remove the rest with --abort", t.Title())
		case proved && proof != stamps[t.Title()]:
			c.void(s.Journal, t, map[Table]bool{})
		}
	}
	return stamps, err
}

// prove compares every row of a table with its copy, and locks none.
func (c *Copier) prove(ctx context.Context, s *recipe.Session, t Table, name string, from, to float64) (equal bool, err error) {
	walk, err := t.Comparison(ctx, s)
	if err != nil {
		return false, err
	}
	walk.Name, walk.From, walk.To = name+walk.Name, from, to
	if err := s.Walk(ctx, walk); err != nil {
		return false, err
	}
	err = s.Retry(ctx, func() error {
		equal, err = t.Count(ctx, s)
		return err
	})
	if err != nil {
		return false, err
	}
	s.Journal.Position = recipe.Position{}
	behind, err := isBehind(ctx, s, t)
	if err == nil && !equal && !behind { // two rows have one copy
		err = c.count(ctx, s, t)
	}
	return equal && !behind, err
}
