package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// The kinds of note that the PostgreSQL recipe keeps.
const (
	validateNote = "validate" // a constraint that was valid before the swap
	analyzeNote  = "analyze"  // a table whose extended statistics were created anew
	columnNote   = "column"   // a column that the swap converts
	alwaysNote   = "always"   // an identity column that was GENERATED ALWAYS
)

// planSwap adds the transaction that puts the shadows in place of the originals.
func (x *facts) planSwap(p *recipe.Plan) {
	counters := x.widenSequences(p)
	if len(x.tables) == 0 {
		p.Add(recipe.Step{Phase: recipe.Swap, Title: "Widen the counter", SQL: counters, Atomic: true})
		return
	}
	var sql []string
	for _, o := range slices.Backward(x.of("not null", "identity", "sequence", "check", "foreign key", "statistics", "view", "default", "trigger", "policy")) {
		sql = append(sql, o.Remove)
	}
	for _, t := range x.tables {
		sql = append(sql, x.exchangeColumns(p, t)...)
		sql = append(sql, x.exchangeIndexes(t)...)
	}
	// A default may call any table's new identity.
	for _, column := range x.of("column") {
		if value := column.Detail.Default; value != "" {
			sql = append(sql, fmt.Sprintf("ALTER TABLE %s ALTER %s SET DEFAULT %s", quoteName(x.relations[column.Rel].name()), quote(column.Name), value))
		}
	}
	sql = append(sql, counters...)
	for _, o := range x.of("sequence", "check", "foreign key", "statistics", "view", "default", "trigger", "policy") {
		sql = append(sql, o.Restore...)
	}
	for _, o := range x.objects {
		sql = append(sql, o.After...)
	}
	before, after := x.compareDefinitions()
	step := lockedStep(recipe.Swap, "Swap the shadows in", x.claims(), slices.Concat(sql, forgetPlans(), []string{after}), x.guard(), before)
	step.SQL = step.SQL[:len(step.SQL)-1] // the comparison is not shown, as the guards are not
	p.Add(step)

	for _, o := range x.of("check", "foreign key") {
		if o.Detail.Valid {
			p.Notes = append(p.Notes, recipe.Note{Kind: validateNote, Table: x.relations[o.Rel].name(), Names: []string{o.Name}})
		}
	}
	for _, t := range x.tables {
		for _, c := range t.Changes {
			p.Notes = append(p.Notes, recipe.Note{Kind: columnNote, Table: t.Table.Name, Names: []string{c.Column.Name}})
		}
		if len(x.on(t, "statistics")) > 0 {
			p.Notes = append(p.Notes, recipe.Note{Kind: analyzeNote, Table: t.Table.Name})
		}
	}
}

// forgetPlans returns statements that make every session plan its statements
// again, as any change to an operator does. Otherwise PL/pgSQL would keep the old
// type of NEW.id, and a trigger that reads it would fail until its connection ends.
func forgetPlans() []string {
	return []string{
		"CREATE OPERATOR pg_temp.=== (FUNCTION = pg_catalog.int4eq, LEFTARG = integer, RIGHTARG = integer)",
		"DROP OPERATOR pg_temp.=== (integer, integer)",
	}
}

// claims returns what the swap alters, in the order that a query is likely to lock it.
func (x *facts) claims() []claim {
	var claims []claim
	for _, view := range slices.Backward(x.of("view")) {
		r := x.relations[view.Rel]
		claims = append(claims, claim{quoteName(r.name()), r.Owner})
	}
	for _, t := range x.tables {
		recipe.AddOnce(&claims, claim{name: t.sql()})
	}
	for _, o := range x.objects {
		for _, r := range []*relation{x.relations[o.Rel], x.relations[o.Other]} {
			if r != nil && r.Owned && !r.View {
				recipe.AddOnce(&claims, claim{name: quoteName(r.name())})
			}
		}
	}
	for _, o := range x.of("identity", "sequence") {
		claims = append(claims, claim{o.Detail.Sequence.Name, x.relations[o.Rel].Owner})
	}
	return claims
}

// guard returns the statement that, under the swap's locks, checks what the swap relies on.
func (x *facts) guard() string {
	const again = ", so nothing was swapped: remove the copy with --abort, and start again"
	checks := []string{require(x.unchanged, "the schema changed just before the swap, so nothing was swapped: run the command again")}
	for _, t := range x.tables {
		checks = append(checks, require(
			fmt.Sprintf("SELECT convalidated FROM pg_constraint WHERE conrelid = %d AND conname = '%s'", t.ID, proofName),
			"the shadows of "+t.Table.Name.String()+" are no longer proved equal"+again))
		for _, index := range x.on(t, "index") {
			name := quoteName(schema.Name{Schema: t.Schema, Name: shadowIndex(index)})
			checks = append(checks, require("SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass("+recipe.Literal(name)+")",
				"the replacement of the index "+index.Name+" is missing or invalid"+again))
		}
	}
	return "DO " + block(checks...)
}

// exchangeColumns returns the statements that give each shadow its original's name and properties.
func (x *facts) exchangeColumns(p *recipe.Plan, t *member) []string {
	alter := "ALTER TABLE " + t.sql() + " "
	sql := []string{"DROP FUNCTION " + sync(t.Table.Name) + " CASCADE"} // only its trigger depends on it
	drops := []string{"DROP CONSTRAINT " + proofName}
	for _, c := range t.Changes {
		name, old := c.Column.Name, recipe.OwnName("old", c.Column.Name)
		sql = append(sql, alter+"RENAME "+quote(name)+" TO "+old, alter+"RENAME "+t.shadow(name)+" TO "+quote(name))
		drops = append(drops, "DROP COLUMN "+old)
	}
	// From version 18 on, NOT NULL is a constraint with a name.
	for _, o := range x.on(t, "not null") {
		sql = append(sql, o.Restore...)
	}
	for _, column := range x.on(t, "column") {
		if column.Detail.NotNull && x.version < 180000 {
			sql = append(sql, alter+"ALTER "+quote(column.Name)+" SET NOT NULL")
		}
	}
	for _, identity := range x.on(t, "identity") {
		sql = append(sql, x.moveIdentity(p, t, identity)...)
	}
	return append(sql, alter+strings.Join(drops, ", "))
}

// exchangeIndexes returns the statements that give each new index the name and role of the one that it replaces.
func (x *facts) exchangeIndexes(t *member) []string {
	var sql []string
	for _, index := range x.on(t, "index") {
		shadow := shadowIndex(index)
		qualified := quoteName(schema.Name{Schema: t.Schema, Name: shadow})
		for _, c := range t.Changes {
			if label, ok := index.Detail.Labels[c.Column.Name]; ok {
				sql = append(sql, fmt.Sprintf("ALTER TABLE %s RENAME %s TO %s", qualified, t.shadow(c.Column.Name), quote(label)))
			}
		}
		if kind := index.Detail.Constraint; kind != "" {
			sql = append(sql, fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s %s USING INDEX %s", t.sql(), quote(index.Name), kind, shadow))
		} else {
			sql = append(sql, "ALTER INDEX "+qualified+" RENAME TO "+quote(index.Name))
		}
	}
	return sql
}

func (*converter) Swapped(ctx context.Context, s *recipe.Session, j *recipe.Journal) (swapped bool, err error) {
	query := "SELECT NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass($1) AND starts_with(attname, $2)) AND to_regprocedure($3) IS NULL"
	args := []any{quoteName(j.Members[0]), recipe.Prefix + "new_", sync(j.Members[0])}
	if always := j.NotesOf(alwaysNote); len(always) > 0 {
		query = "SELECT NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass($1) AND attname = $2 AND attidentity <> '')"
		args = []any{quoteName(j.Table), strings.Join(always[0].Names, "")}
	}
	err = s.Conn.QueryRowContext(ctx, query, args...).Scan(&swapped)
	// Someone may have removed the shadows by hand, so no column may have its old type either.
	for _, n := range j.NotesOf(columnNote) {
		if swapped && err == nil {
			err = s.Conn.QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT FROM pg_attribute
				WHERE attrelid = to_regclass($1) AND attname = $2 AND atttypid NOT IN ('bigint'::regtype, 'uuid'::regtype))`,
				quoteName(n.Table), strings.Join(n.Names, "")).Scan(&swapped)
		}
	}
	return swapped && err == nil, err
}

// Finish validates the constraints. The swap adds them unchecked, because a check reads every row.
func (*converter) Finish(j *recipe.Journal) []recipe.Step {
	var steps []recipe.Step
	for _, n := range j.NotesOf(validateNote) {
		for _, name := range n.Names {
			steps = append(steps, finishStep("Validate the constraint "+name, "ALTER TABLE "+quoteName(n.Table)+" VALIDATE CONSTRAINT "+quote(name)))
		}
	}
	for _, n := range j.NotesOf(analyzeNote) {
		steps = append(steps, finishStep("Gather the extended statistics of "+n.Table.String(), "ANALYZE "+quoteName(n.Table)))
	}
	return steps
}

// finishStep returns a step of the Finish phase. There is no abort by then, so
// a table or a constraint that has since been dropped must not stop it.
func finishStep(title, statement string) recipe.Step {
	step := patientStep(recipe.Finish, title, statement)
	run := step.Run
	step.Run = func(ctx context.Context, s *recipe.Session) error {
		err := run(ctx, s)
		switch engine.Code(err) {
		case "42P01", "42704":
			return nil
		case "23503", "23514":
			return fmt.Errorf("the swap is done, but some rows break a constraint that counted as valid, so mend or delete them: %w", err)
		}
		return err
	}
	return step
}

// Undo drops the shadows, and with them their indexes. It finds each table
// through its trigger, so a table that was renamed meanwhile is found too.
func (*converter) Undo(ctx context.Context, s *recipe.Session, j *recipe.Journal) ([]recipe.Step, error) {
	var steps []recipe.Step
	for _, member := range slices.Backward(j.Members) {
		found, err := readRows[struct {
			Table   string
			Shadows []string
		}](ctx, s, `
			SELECT c.oid::regclass::text AS table,
				ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND starts_with(attname, '`+recipe.Prefix+`new_')) AS shadows
			FROM pg_class c WHERE oid = COALESCE((SELECT min(tgrelid) FROM pg_trigger WHERE tgfoid = to_regprocedure($1)), to_regclass($2))`,
			sync(member), quoteName(member))
		if err != nil {
			return nil, err
		}
		title, sql := "Remove the shadows of "+member.String(), []string{"DROP FUNCTION IF EXISTS " + sync(member) + " CASCADE"}
		if len(found) == 0 || len(found[0].Shadows) == 0 {
			steps = append(steps, recipe.Step{Phase: recipe.Undo, Title: title, SQL: sql})
			continue
		}
		drop := "ALTER TABLE " + found[0].Table + " DROP CONSTRAINT IF EXISTS " + proofName
		for _, shadow := range found[0].Shadows {
			drop += ", DROP COLUMN " + quote(shadow)
		}
		steps = append(steps, lockedStep(recipe.Undo, title, []claim{{name: found[0].Table}}, append(sql, drop)))
	}
	for _, n := range j.NotesOf(alwaysNote) {
		for _, column := range n.Names {
			steps = append(steps, lockedStep(recipe.Undo, "Make the identity refuse writers' keys again", []claim{{name: quoteName(n.Table)}},
				[]string{"ALTER TABLE " + quoteName(n.Table) + " ALTER " + quote(column) + " SET GENERATED ALWAYS"}))
		}
	}
	return steps, nil
}
