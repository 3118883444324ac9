package convert

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A survey is what one look at the database found.
type survey struct {
	request  Request
	database *schema.Database
	table    schema.Name
	// others are the journals of other tables' conversions.
	others []*journal
}

// survey reads the catalog, and sets s.journal if the table's conversion has begun.
func (s *session) survey(ctx context.Context, request Request) (*survey, error) {
	db, err := s.recipe.read(ctx, s, request)
	if err != nil {
		return nil, fmt.Errorf("read the schema: %w", err)
	}
	journals, err := s.readJournals(ctx, db)
	if err != nil {
		return nil, err
	}
	found := &survey{request: request, database: db}
	table, missing := findTable(db, request.Table)
	if missing == nil {
		found.table = table.Name
	}
	s.journal = nil
	for _, j := range journals {
		// A table that was dropped or renamed meanwhile still has its conversion to abort.
		if j.Table == found.table || missing != nil && slices.Contains([]string{j.Table.Name, j.Table.String()}, request.Table) {
			s.journal, found.table = j, j.Table
		} else {
			found.others = append(found.others, j)
		}
	}
	if s.journal == nil {
		return found, missing
	}
	return found, s.adopt(ctx, found)
}

// adopt takes over a conversion that an earlier run began.
func (s *session) adopt(ctx context.Context, found *survey) error {
	j := s.journal
	if to := found.request.To; to != "" && to != j.Request.To {
		return fmt.Errorf("a conversion of %s to %s has begun: finish it with --to %[2]s, or remove it with --abort", j.Table, j.Request.To)
	}
	found.request.To = j.Request.To
	found.request.Also = slices.Concat(j.Request.Also, found.request.Also)
	if j.Phase != Swap || !j.Swapping {
		return nil
	}
	swapped, err := s.recipe.swapped(ctx, s, j)
	if swapped {
		j.Phase, j.Done, j.Swapping = Finish, 0, false
	}
	return err
}

// plan returns the plan for what a survey found. After the swap it has only the
// steps of the Finish phase, and there is no family.
func (s *session) plan(ctx context.Context, found *survey) (*Plan, *Family, error) {
	p := s.newPlan(found)
	if s.journal != nil && s.journal.Phase == Finish {
		p.add(s.recipe.finish(s.journal)...)
		return p, nil, nil
	}
	if !slices.Contains([]Target{BigInt, Binary, Snowflake}, p.To) {
		return nil, nil, fmt.Errorf("--to must be bigint, binary or snowflake, not %q", p.To)
	}
	f, err := FindFamily(found.database, s.engine.Keys, found.request)
	if err != nil {
		return nil, nil, err
	}
	p.describe(f)
	more, ok := s.recipe.(interface{ hasWork(*Family) bool }) // beyond the members' columns
	if len(f.Members) > 0 || ok && more.hasWork(f) {
		if err := s.recipe.plan(ctx, s, f, p); err != nil {
			return nil, nil, fmt.Errorf("plan the conversion: %w", err)
		}
	}
	fresh := newJournal(found.request, f, p)
	if len(f.Members) > 0 {
		p.add(s.recipe.finish(fresh)...)
	}
	p.checkOverlap(fresh, found.others)
	switch {
	case s.journal == nil:
		err = s.scan(ctx, p)
	case s.journal.Phase == Undo:
		p.refuse("an abort of this conversion was interrupted: finish it with --abort")
	case s.journal.Fingerprint != fresh.Fingerprint:
		p.refuse("the tables or the --also columns have changed since the conversion began, so the copy is out of date: " +
			"remove it with --abort, and start again")
	}
	return p, f, err
}

// newPlan returns an empty plan, whose lists are [] in JSON and not null.
func (s *session) newPlan(found *survey) *Plan {
	return &Plan{
		Engine: s.engine.ID, Table: found.table.String(), To: found.request.To,
		Columns: []PlannedColumn{}, Steps: []Step{},
		LookAlikes: []string{}, Obstacles: []string{}, Grants: []string{}, Warnings: []string{}, Application: []string{},
	}
}

// describe fills in what the family says on any engine.
func (p *Plan) describe(f *Family) {
	p.Obstacles = append(p.Obstacles, f.Obstacles...)
	p.LookAlikes = append(p.LookAlikes, f.LookAlikes...)
	for _, m := range f.Members {
		for _, c := range m.Changes {
			p.Columns = append(p.Columns, PlannedColumn{m.Table.Name.String(), c.Column.Name, c.Column.Type.SQL, c.To})
		}
	}
	if f.To != Snowflake || len(f.Members) == 0 {
		return
	}
	if !f.DropsCounter {
		p.Application = append(p.Application, "Keep the current release running while the columns are widened. The counter stays for now.")
	}
	p.NeedsConfirmation, p.DropsCounter = f.DropsCounter, f.DropsCounter
	p.Application = append(p.Application,
		"Once the columns are wide, deploy a release that declares the key as sqltypes.Snowflake and registers gormplugin. It can run beside the current one.")
	if p.Engine != engine.Postgres.ID {
		p.Application = append(p.Application, "While the counter is there, the plugin takes its keys from it. No other writer may send a Snowflake either: "+
			"the counter would follow it, and hand out the generator's next keys.")
	}
	p.Application = append(p.Application, "When no writer relies on the counter, take it away with --execute --swap.")
}

func (p *Plan) checkOverlap(j *journal, others []*journal) {
	for _, other := range others {
		for _, table := range j.Touches {
			if slices.Contains(other.Touches, table) {
				p.refuse("%s is part of the unfinished conversion of %s: finish or abort that one first", table, other.Table)
			}
		}
	}
}

// scan runs the plan's scans, and turns what they find into obstacles.
func (s *session) scan(ctx context.Context, p *Plan) error {
	for _, scan := range p.scans {
		var values []string
		err := s.retry(ctx, func() (err error) {
			values, err = s.texts(ctx, scan.query)
			return err
		})
		if err != nil && p.Refused() && ctx.Err() == nil {
			continue // an obstacle, such as a missing privilege, can stop a scan
		}
		if err != nil {
			return fmt.Errorf("check the rows: %w, in: %s", err, scan.query)
		}
		for i, value := range values {
			values[i] = fmt.Sprintf("%.60q", value)
		}
		if len(values) > 0 {
			p.refuse("%s, such as %s", scan.problem, strings.Join(values, ", "))
		}
	}
	return nil
}
