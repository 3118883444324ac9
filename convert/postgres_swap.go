package convert

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// The kinds of note that the PostgreSQL recipe keeps.
const (
	pgValidateNote = "validate" // a constraint that was valid before the swap
	pgAnalyzeNote  = "analyze"  // a table whose extended statistics were created anew
	pgColumnNote   = "column"   // a column that the swap converts
	pgAlwaysNote   = "always"   // an identity column that was GENERATED ALWAYS
)

// planSwap adds the transaction that puts the shadows in place of the originals.
func (x *pgFacts) planSwap(p *Plan) {
	counters := x.widenSequences(p)
	if len(x.tables) == 0 {
		p.add(Step{Phase: Swap, Title: "Widen the counter", SQL: counters, atomic: true})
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
			sql = append(sql, fmt.Sprintf("ALTER TABLE %s ALTER %s SET DEFAULT %s", pgName(x.relations[column.Rel].name()), pgQuote(column.Name), value))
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
	step := pgLockedStep(Swap, "Swap the shadows in", x.claims(), slices.Concat(sql, pgForgetPlans(), []string{after}), x.guard(), before)
	step.SQL = step.SQL[:len(step.SQL)-1] // the comparison is not shown, as the guards are not
	p.add(step)

	for _, o := range x.of("check", "foreign key") {
		if o.Detail.Valid {
			p.notes = append(p.notes, note{pgValidateNote, x.relations[o.Rel].name(), []string{o.Name}})
		}
	}
	for _, t := range x.tables {
		for _, c := range t.Changes {
			p.notes = append(p.notes, note{pgColumnNote, t.Table.Name, []string{c.Column.Name}})
		}
		if len(x.on(t, "statistics")) > 0 {
			p.notes = append(p.notes, note{Kind: pgAnalyzeNote, Table: t.Table.Name})
		}
	}
}

// pgForgetPlans returns statements that make every session plan its statements
// again, as any change to an operator does. Otherwise PL/pgSQL would keep the old
// type of NEW.id, and a trigger that reads it would fail until its connection ends.
func pgForgetPlans() []string {
	return []string{
		"CREATE OPERATOR pg_temp.=== (FUNCTION = pg_catalog.int4eq, LEFTARG = integer, RIGHTARG = integer)",
		"DROP OPERATOR pg_temp.=== (integer, integer)",
	}
}

// claims returns what the swap alters, in the order that a query is likely to lock it.
func (x *pgFacts) claims() []pgClaim {
	var claims []pgClaim
	for _, view := range slices.Backward(x.of("view")) {
		r := x.relations[view.Rel]
		claims = append(claims, pgClaim{pgName(r.name()), r.Owner})
	}
	for _, t := range x.tables {
		addOnce(&claims, pgClaim{name: t.sql()})
	}
	for _, o := range x.objects {
		for _, r := range []*pgRelation{x.relations[o.Rel], x.relations[o.Other]} {
			if r != nil && r.Owned && !r.View {
				addOnce(&claims, pgClaim{name: pgName(r.name())})
			}
		}
	}
	for _, o := range x.of("identity", "sequence") {
		claims = append(claims, pgClaim{o.Detail.Sequence.Name, x.relations[o.Rel].Owner})
	}
	return claims
}

// guard returns the statement that, under the swap's locks, checks what the swap relies on.
func (x *pgFacts) guard() string {
	const again = ", so nothing was swapped: remove the copy with --abort, and start again"
	checks := []string{pgRequire(x.unchanged, "the schema changed just before the swap, so nothing was swapped: run the command again")}
	for _, t := range x.tables {
		checks = append(checks, pgRequire(
			fmt.Sprintf("SELECT convalidated FROM pg_constraint WHERE conrelid = %d AND conname = '%s'", t.ID, pgProof),
			"the shadows of "+t.Table.Name.String()+" are no longer proved equal"+again))
		for _, index := range x.on(t, "index") {
			name := pgName(schema.Name{Schema: t.Schema, Name: pgShadowIndex(index)})
			checks = append(checks, pgRequire("SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass("+literal(name)+")",
				"the replacement of the index "+index.Name+" is missing or invalid"+again))
		}
	}
	return "DO " + pgBlock(checks...)
}

// exchangeColumns returns the statements that give each shadow its original's name and properties.
func (x *pgFacts) exchangeColumns(p *Plan, t *pgTable) []string {
	alter := "ALTER TABLE " + t.sql() + " "
	sql := []string{"DROP FUNCTION " + pgSync(t.Table.Name) + " CASCADE"} // only its trigger depends on it
	drops := []string{"DROP CONSTRAINT " + pgProof}
	for _, c := range t.Changes {
		name, old := c.Column.Name, ownName("old", c.Column.Name)
		sql = append(sql, alter+"RENAME "+pgQuote(name)+" TO "+old, alter+"RENAME "+t.shadow(name)+" TO "+pgQuote(name))
		drops = append(drops, "DROP COLUMN "+old)
	}
	// From version 18 on, NOT NULL is a constraint with a name.
	for _, o := range x.on(t, "not null") {
		sql = append(sql, o.Restore...)
	}
	for _, column := range x.on(t, "column") {
		if column.Detail.NotNull && x.version < 180000 {
			sql = append(sql, alter+"ALTER "+pgQuote(column.Name)+" SET NOT NULL")
		}
	}
	for _, identity := range x.on(t, "identity") {
		sql = append(sql, x.moveIdentity(p, t, identity)...)
	}
	return append(sql, alter+strings.Join(drops, ", "))
}

// exchangeIndexes returns the statements that give each new index the name and role of the one that it replaces.
func (x *pgFacts) exchangeIndexes(t *pgTable) []string {
	var sql []string
	for _, index := range x.on(t, "index") {
		shadow := pgShadowIndex(index)
		qualified := pgName(schema.Name{Schema: t.Schema, Name: shadow})
		for _, c := range t.Changes {
			if label, ok := index.Detail.Labels[c.Column.Name]; ok {
				sql = append(sql, fmt.Sprintf("ALTER TABLE %s RENAME %s TO %s", qualified, t.shadow(c.Column.Name), pgQuote(label)))
			}
		}
		if kind := index.Detail.Constraint; kind != "" {
			sql = append(sql, fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s %s USING INDEX %s", t.sql(), pgQuote(index.Name), kind, shadow))
		} else {
			sql = append(sql, "ALTER INDEX "+qualified+" RENAME TO "+pgQuote(index.Name))
		}
	}
	return sql
}

func (*postgres) swapped(ctx context.Context, s *session, j *journal) (swapped bool, err error) {
	query := "SELECT NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass($1) AND starts_with(attname, $2)) AND to_regprocedure($3) IS NULL"
	args := []any{pgName(j.Members[0]), prefix + "new_", pgSync(j.Members[0])}
	if always := j.notes(pgAlwaysNote); len(always) > 0 {
		query = "SELECT NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass($1) AND attname = $2 AND attidentity <> '')"
		args = []any{pgName(j.Table), strings.Join(always[0].Names, "")}
	}
	err = s.conn.QueryRowContext(ctx, query, args...).Scan(&swapped)
	// Someone may have removed the shadows by hand, so no column may have its old type either.
	for _, n := range j.notes(pgColumnNote) {
		if swapped && err == nil {
			err = s.conn.QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT FROM pg_attribute
				WHERE attrelid = to_regclass($1) AND attname = $2 AND atttypid NOT IN ('bigint'::regtype, 'uuid'::regtype))`,
				pgName(n.Table), strings.Join(n.Names, "")).Scan(&swapped)
		}
	}
	return swapped && err == nil, err
}

// finish validates the constraints. The swap adds them unchecked, because a check reads every row.
func (*postgres) finish(j *journal) []Step {
	var steps []Step
	for _, n := range j.notes(pgValidateNote) {
		for _, name := range n.Names {
			steps = append(steps, pgFinishStep("Validate the constraint "+name, "ALTER TABLE "+pgName(n.Table)+" VALIDATE CONSTRAINT "+pgQuote(name)))
		}
	}
	for _, n := range j.notes(pgAnalyzeNote) {
		steps = append(steps, pgFinishStep("Gather the extended statistics of "+n.Table.String(), "ANALYZE "+pgName(n.Table)))
	}
	return steps
}

// pgFinishStep returns a step of the Finish phase. There is no abort by then, so
// a table or a constraint that has since been dropped must not stop it.
func pgFinishStep(title, statement string) Step {
	step := pgPatientStep(Finish, title, statement)
	run := step.run
	step.run = func(ctx context.Context, s *session) error {
		err := run(ctx, s)
		switch pgState(err) {
		case "42P01", "42704":
			return nil
		case "23503", "23514":
			return fmt.Errorf("the swap is done, but some rows break a constraint that counted as valid, so mend or delete them: %w", err)
		}
		return err
	}
	return step
}

// undo drops the shadows, and with them their indexes. It finds each table
// through its trigger, so a table that was renamed meanwhile is found too.
func (*postgres) undo(ctx context.Context, s *session, j *journal) ([]Step, error) {
	var steps []Step
	for _, member := range slices.Backward(j.Members) {
		found, err := pgRows[struct {
			Table   string
			Shadows []string
		}](ctx, s, `
			SELECT c.oid::regclass::text AS table,
				ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND starts_with(attname, '`+prefix+`new_')) AS shadows
			FROM pg_class c WHERE oid = COALESCE((SELECT min(tgrelid) FROM pg_trigger WHERE tgfoid = to_regprocedure($1)), to_regclass($2))`,
			pgSync(member), pgName(member))
		if err != nil {
			return nil, err
		}
		title, sql := "Remove the shadows of "+member.String(), []string{"DROP FUNCTION IF EXISTS " + pgSync(member) + " CASCADE"}
		if len(found) == 0 || len(found[0].Shadows) == 0 {
			steps = append(steps, Step{Phase: Undo, Title: title, SQL: sql})
			continue
		}
		drop := "ALTER TABLE " + found[0].Table + " DROP CONSTRAINT IF EXISTS " + pgProof
		for _, shadow := range found[0].Shadows {
			drop += ", DROP COLUMN " + pgQuote(shadow)
		}
		steps = append(steps, pgLockedStep(Undo, title, []pgClaim{{name: found[0].Table}}, append(sql, drop)))
	}
	for _, n := range j.notes(pgAlwaysNote) {
		for _, column := range n.Names {
			steps = append(steps, pgLockedStep(Undo, "Make the identity refuse writers' keys again", []pgClaim{{name: pgName(n.Table)}},
				[]string{"ALTER TABLE " + pgName(n.Table) + " ALTER " + pgQuote(column) + " SET GENERATED ALWAYS"}))
		}
	}
	return steps, nil
}
