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

// plan returns the plan for what a survey found. After the swap it has only the
// steps of the Finish phase, and there is no family.
func (s *run) plan(ctx context.Context, found *survey) (*recipe.Draft, *recipe.Family, error) {
	p, j := s.newDraft(found), s.Journal
	if j != nil && j.Phase == Finish {
		if p.Add(s.Online.Finish(j)...); s.Options.KeepOld && !j.KeepsOld {
			p.Refuse("the swap was made without --keep-old, so the old tables have missed the writes since: leave it out, and they are dropped")
		}
		return p, nil, nil
	}
	f, err := s.findFamily(ctx, found, p)
	if err != nil {
		return nil, nil, err
	}
	describe(p, f)
	s.checkKeeping(p)
	if s.hasWork(f) {
		if err := s.Recipe.Plan(ctx, s.Session, f, p); err != nil {
			return nil, nil, fmt.Errorf("plan the conversion: %w", err)
		}
	}
	fresh := recipe.NewJournal(found.request, f, p)
	if fresh.KeepsOld = s.KeepsOld(); len(p.Tasks) > 1 {
		p.Add(s.Online.Finish(fresh)...)
	}
	checkOverlap(p, fresh, found.others)
	switch {
	case j == nil:
		err = s.RunScans(ctx, p)
	case j.Phase == Undo:
		p.Refuse("an abort of this conversion was interrupted: finish it with --abort")
	case j.Fingerprint != fresh.Fingerprint && j.Back && j.Fingerprint != "":
		p.Refuse("the tables have been altered since the swap, so the old ones are out of date: drop them with --finish")
	case j.Fingerprint != fresh.Fingerprint && !j.Back:
		p.Refuse("the tables or the --also columns have changed since the conversion began, so the copy is out of date: " +
			"remove it with --abort, and start again")
	case fresh.KeepsOld && !j.KeepsOld && f.To == Binary: // the way back needs one spelling
		err = s.RunScans(ctx, p)
	}
	return p, f, err
}

func (s *run) findFamily(ctx context.Context, found *survey, p *recipe.Draft) (*recipe.Family, error) {
	if j := s.Journal; j != nil && j.Back {
		kept, err := s.Online.Kept(ctx, s.Session, j, found.database)
		if err != nil {
			return nil, err
		}
		return recipe.WayBack(found.database, j, kept)
	}
	if !slices.Contains([]Target{BigInt, Binary, Snowflake}, p.To) {
		return nil, fmt.Errorf("--to must be bigint, binary or snowflake, not %q", p.To)
	}
	graph, unseen, err := s.findReferences(ctx, found.database)
	if err != nil {
		return nil, err
	}
	p.Warnings = append(p.Warnings, unseen...)
	return recipe.FindFamily(found.database, graph, s.Engine, found.request, false)
}

// checkKeeping refuses --keep-old where there can be no way back.
func (s *run) checkKeeping(p *recipe.Draft) {
	switch {
	case !s.KeepsOld():
	case s.Online == nil:
		p.Refuse("on %s there are no old tables to keep: leave --keep-old out, and copy the file first", s.Engine.Title)
	case p.To == Snowflake:
		p.Refuse("no Snowflake fits the old tables, so they cannot be kept: widen with --to bigint --keep-old, and take the counter away after --finish")
	}
}

// hasWork reports whether there is anything to convert. A recipe may have work beyond the members' columns.
func (s *run) hasWork(f *recipe.Family) bool {
	more, ok := s.Recipe.(interface{ HasWork(*recipe.Family) bool })
	return len(f.Members) > 0 || ok && more.HasWork(f)
}

// newDraft returns an empty plan, whose lists are [] in JSON and not null.
func (s *run) newDraft(found *survey) *recipe.Draft {
	return &recipe.Draft{Plan: &Plan{
		Engine: s.Engine.ID, Table: found.table.String(), Tables: []string{found.table.String()}, To: found.request.To,
		Columns: []recipe.PlannedColumn{}, Steps: []Step{}, References: []recipe.LookAlike{}, LookAlikes: []string{},
		Obstacles: []string{}, Grants: []string{}, BeforeSwap: []string{}, Warnings: []string{}, Application: []string{},
	}}
}

func checkOverlap(p *recipe.Draft, j *recipe.Journal, others []*recipe.Journal) {
	for _, other := range others {
		for _, table := range j.Touches {
			if slices.Contains(other.Touches, table) {
				p.Refuse("%s is part of the unfinished conversion of %s: finish or abort that one first", table, other.Table)
			}
		}
	}
}

// describe fills in what the family says on any engine.
func describe(p *recipe.Draft, f *recipe.Family) {
	p.Obstacles = append(p.Obstacles, f.Obstacles...)
	for _, t := range f.Tables {
		recipe.AddOnce(&p.Tables, t.Name.String())
	}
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
	p.Application = append(p.Application, "The last swap takes the counter away, and needs --execute --swap. By then no writer may rely on the counter.")
}

// collation returns the words that show a change of collation, if there is one.
func collation(c recipe.Change) string {
	if c.Type.Kind != schema.Text || c.Type.Collation == c.Column.Type.Collation {
		return ""
	}
	return " in the collation " + cmp.Or(c.Type.Collation, "default")
}
