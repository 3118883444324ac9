package convert

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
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
	db, err := s.Recipe.Read(ctx, s.Session, request)
	if err != nil {
		return nil, fmt.Errorf("read the schema: %w", err)
	}
	journals, err := s.ReadJournals(ctx, db)
	if err != nil {
		return nil, err
	}
	found := &survey{request: request, database: db}
	table, _, missing := recipe.FindKey(db, request)
	if missing == nil {
		found.table = table.Name
	}
	s.Journal = nil
	for _, j := range journals {
		// A table that was dropped or renamed meanwhile still has its conversion to abort.
		if j.Table == found.table || missing != nil && slices.Contains([]string{j.Table.Name, j.Table.String()}, request.Table) {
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
	found.request.To = j.Request.To
	found.request.Also = slices.Concat(j.Request.Also, slices.DeleteFunc(slices.Clone(found.request.Also), recipe.IsPattern))
	if j.Phase != Swap || !j.Swapping {
		return nil
	}
	swapped, err := s.Recipe.Swapped(ctx, s.Session, j)
	if swapped {
		j.Phase, j.Done, j.Swapping = Finish, 0, false
	}
	return err
}

// plan returns the plan for what a survey found. After the swap it has only the
// steps of the Finish phase, and there is no family.
func (s *run) plan(ctx context.Context, found *survey) (*Plan, *recipe.Family, error) {
	p := s.newPlan(found)
	if s.Journal != nil && s.Journal.Phase == Finish {
		p.Add(s.Recipe.Finish(s.Journal)...)
		return p, nil, nil
	}
	if !slices.Contains([]Target{BigInt, Binary, Snowflake}, p.To) {
		return nil, nil, fmt.Errorf("--to must be bigint, binary or snowflake, not %q", p.To)
	}
	graph, unseen, err := s.findReferences(ctx, found.database)
	if err != nil {
		return nil, nil, err
	}
	f, err := recipe.FindFamily(found.database, graph, s.Engine, found.request)
	if err != nil {
		return nil, nil, err
	}
	describe(p, f)
	p.Warnings = append(p.Warnings, unseen...)
	if s.hasWork(f) {
		if err := s.Recipe.Plan(ctx, s.Session, f, p); err != nil {
			return nil, nil, fmt.Errorf("plan the conversion: %w", err)
		}
	}
	fresh := recipe.NewJournal(found.request, f, p)
	if len(f.Members) > 0 {
		p.Add(s.Recipe.Finish(fresh)...)
	}
	checkOverlap(p, fresh, found.others)
	switch {
	case s.Journal == nil:
		err = s.RunScans(ctx, p)
	case s.Journal.Phase == Undo:
		p.Refuse("an abort of this conversion was interrupted: finish it with --abort")
	case s.Journal.Fingerprint != fresh.Fingerprint:
		p.Refuse("the tables or the --also columns have changed since the conversion began, so the copy is out of date: " +
			"remove it with --abort, and start again")
	}
	return p, f, err
}

// hasWork reports whether there is anything to convert. A recipe may have work beyond the members' columns.
func (s *run) hasWork(f *recipe.Family) bool {
	more, ok := s.Recipe.(interface{ HasWork(*recipe.Family) bool })
	return len(f.Members) > 0 || ok && more.HasWork(f)
}

// newPlan returns an empty plan, whose lists are [] in JSON and not null.
func (s *run) newPlan(found *survey) *Plan {
	return &Plan{
		Engine: s.Engine.ID, Table: found.table.String(), To: found.request.To,
		Columns: []recipe.PlannedColumn{}, Steps: []Step{}, References: []recipe.LookAlike{},
		LookAlikes: []string{}, Obstacles: []string{}, Grants: []string{}, Warnings: []string{}, Application: []string{},
	}
}

func checkOverlap(p *Plan, j *recipe.Journal, others []*recipe.Journal) {
	for _, other := range others {
		for _, table := range j.Touches {
			if slices.Contains(other.Touches, table) {
				p.Refuse("%s is part of the unfinished conversion of %s: finish or abort that one first", table, other.Table)
			}
		}
	}
}

// describe fills in what the family says on any engine.
func describe(p *Plan, f *recipe.Family) {
	p.Obstacles = append(p.Obstacles, f.Obstacles...)
	for _, l := range f.LookAlikes {
		p.LookAlikes, p.References = append(p.LookAlikes, l.Column), append(p.References, l)
	}
	for _, m := range f.Members {
		for _, c := range m.Changes {
			p.Columns = append(p.Columns, recipe.PlannedColumn{Table: m.Table.Name.String(), Column: c.Column.Name, From: c.Column.Type.SQL, To: c.Type.SQL + collation(c)})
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

// collation returns the words that show a change of collation, if there is one.
func collation(c recipe.Change) string {
	if c.Type.Kind != schema.Text || c.Type.Collation == c.Column.Type.Collation {
		return ""
	}
	return " in the collation " + cmp.Or(c.Type.Collation, "default")
}
