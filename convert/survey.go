package convert

import (
	"context"
	"fmt"
	"slices"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// A survey is what one look at the database found.
type survey struct {
	request  Request
	database *schema.Database
	table    schema.Name
	// others are the journals of other tables' conversions.
	others []*recipe.Journal
}

// survey reads the catalog, and sets s.journal if the table's conversion has begun.
func (s *run) survey(ctx context.Context, request Request) (*survey, error) {
	db, err := s.Recipe.Read(ctx, s.Session, request, false)
	if err != nil {
		return nil, fmt.Errorf("read the schema: %w", err)
	}
	journals, err := s.ReadJournals(ctx, db)
	if err != nil {
		return nil, err
	}
	found := &survey{request: request, database: db}
	table, _, missing := recipe.FindKey(db, request.Table, false)
	if missing == nil {
		found.table = table.Name
	}
	s.Journal = nil
	for _, j := range journals {
		// A table that was dropped or renamed meanwhile still has its conversion to abort.
		if slices.ContainsFunc(j.Tables, func(t schema.Name) bool {
			return t == found.table || missing != nil && (t.Name == request.Table || t.String() == request.Table)
		}) {
			s.Journal, found.table = j, j.Table
		} else {
			found.others = append(found.others, j)
		}
	}
	if s.Journal == nil {
		return found, missing
	}
	return found, s.adopt(ctx, found)
}

// adopt takes over a conversion that an earlier run began.
func (s *run) adopt(ctx context.Context, found *survey) error {
	j := s.Journal
	if to := found.request.To; to != "" && to != j.Request.To {
		return fmt.Errorf("a conversion of %s to %s has begun: finish it with --to %[2]s, or remove it with --abort", j.Table, j.Request.To)
	}
	for _, name := range found.request.With {
		if t, _, err := recipe.FindKey(found.database, name, false); err != nil {
			return err
		} else if !slices.Contains(j.Tables, t.Name) {
			return fmt.Errorf("a conversion of %s has begun without %s: finish it, or remove it with --abort", j.Table, t.Name)
		}
	}
	found.request.To, found.request.Table, found.request.With = j.Request.To, j.Table.String(), recipe.Map(j.Tables[1:], schema.Name.String)
	found.request.Also = slices.Concat(j.Request.Also, slices.DeleteFunc(slices.Clone(found.request.Also), recipe.IsPattern))
	if j.Phase != Swap || !j.Swapping {
		return nil
	}
	swapped, err := s.Online.Swapped(ctx, s.Session, j)
	if swapped {
		j.Start(Finish)
	}
	return err
}
