package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

// A rehearsal creates objects with the new types in a place of their own, in a
// transaction that is rolled back. The server itself thus says which would break.
type rehearsal struct {
	*facts
	s     *recipe.Session
	place place
}

func (x *facts) rehearse(ctx context.Context, s *recipe.Session, p place, work func(*rehearsal) error) error {
	return server.Aside(ctx, s, func() error {
		for _, o := range x.Objects {
			o.Broken = ""
		}
		return work(&rehearsal{x, s, p})
	})
}

// try runs the statements of some pieces, and records the server's reason for each that is not valid.
func (r *rehearsal) try(ctx context.Context, pieces ...piece) error {
	all := r.in(r.place, statements(pieces)...)
	if len(all) == 0 {
		return nil
	}
	_, failure := r.s.Conn.ExecContext(ctx, "SAVEPOINT attempt; "+strings.Join(all, ";\n")+"; RELEASE attempt")
	state := engine.Code(failure)
	if len(state) != 5 || !slices.Contains([]string{"0A", "22", "42", "54"}, state[:2]) && state != "55000" {
		return failure
	}
	if err := r.s.Send(ctx, "ROLLBACK TO attempt; RELEASE attempt"); err != nil {
		return err
	}
	if half := len(pieces) / 2; half > 0 {
		if err := r.try(ctx, pieces[:half]...); err != nil {
			return err
		}
		return r.try(ctx, pieces[half:]...)
	}
	// What is missing has broken before. A script may be run by another role, and its tables share one schema.
	follows := state == "42P01" || state == "42704" && strings.Contains(failure.Error(), string(r.place))
	follows = follows && (r.place == temporary || r.anyBroken())
	if o := pieces[0].of; o.Broken == "" && !follows && (r.place != temporary || state != "42501" && state != "42P07") {
		o.Broken = strings.TrimPrefix(failure.Error(), "ERROR: ")
	}
	return nil
}

func (r *rehearsal) anyBroken() bool {
	return slices.ContainsFunc(r.Objects, func(o *object) bool { return o.Broken != "" })
}

// fitDefaults finds the way in which each converted column takes its default.
func (r *rehearsal) fitDefaults(ctx context.Context) error {
	for _, c := range r.of(kindColumn) {
		t := r.tableOf(c.Rel)
		if t.Change(c.Name) == nil || c.Detail.Generated != "" {
			continue
		}
		to := t.Change(c.Name).Type.SQL
		for _, candidate := range defaults(c.Detail.Default, to) {
			c.Broken = ""
			trial := r.place.schema("") + ".trial"
			if err := r.try(ctx, piece{c, []string{"CREATE TABLE " + trial + " (n " + to + " DEFAULT (" + candidate + "))", "DROP TABLE " + trial}}); err != nil {
				return err
			}
			if c.Broken == "" {
				c.Detail.Default = candidate
				break
			}
		}
	}
	return nil
}

// finalCast matches an expression that ends in a cast to one of the old types.
var finalCast = regexp.MustCompile(`^('[^']*'|NULL|\(.*\))::(?:integer|smallint|text|bpchar|character(?: varying)?(?:\(\d+\))?)$`)

// defaults returns the ways to carry a default over to a new type, best first.
func defaults(old, to string) []string {
	if old == "" {
		return nil
	}
	match := finalCast.FindStringSubmatch(old)
	switch {
	case match == nil:
		return []string{old, "(" + old + ")::" + to}
	case strings.HasPrefix(match[1], "("):
		return []string{match[1], match[1] + "::" + to}
	}
	return []string{match[1] + "::" + to}
}

// rehearseCopies builds the empty copies with all that they will have, and compares them with the originals.
func (x *facts) rehearseCopies(ctx context.Context, s *recipe.Session, p *recipe.Draft) error {
	trial := x.place(fmt.Sprint("try", s.ID))
	return x.rehearse(ctx, s, trial, func(r *rehearsal) error {
		if err := s.Send(ctx, strings.Join(append(x.createSchemas(trial), "CREATE SCHEMA "+trial.schema("")), "; ")); err != nil {
			return err
		}
		if err := r.fitDefaults(ctx); err != nil {
			return err
		}
		pieces := x.createTables()
		for _, o := range x.builds() {
			pieces = append(pieces, piece{o, o.Restore})
		}
		pieces = slices.Concat(pieces, x.completeTables(), x.createViews())
		for _, o := range x.of(kindCheck, kindNotNull, kindTrigger, kindRule, kindPolicy, kindForeignKey, kindInheritedKey) {
			if x.isReplaced(o.Rel) && (o.Other == 0 || x.isReplaced(o.Other)) { // a real table must not be locked
				pieces = append(pieces, piece{o, x.attach(o)})
			}
		}
		if err := r.try(ctx, pieces...); err != nil {
			return err
		}
		if err := r.tryOutsiders(ctx); err != nil || r.anyBroken() {
			return err
		}
		return r.compare(ctx, p)
	})
}

// tryOutsiders tries the policies and rules that other tables have, on stand-ins for those tables.
func (r *rehearsal) tryOutsiders(ctx context.Context) error {
	outsiders := r.where(func(o *object) bool {
		return slices.Contains([]kind{kindPolicy, kindRule, kindTrigger}, o.Kind) && !r.replaces()[r.Relations[o.Rel].name()]
	})
	for _, o := range outsiders {
		name := r.Relations[o.Rel].name()
		r.replaces()[name] = true
		defer delete(r.replaces(), name)
		if r.place != temporary {
			if err := r.s.Send(ctx, "CREATE SCHEMA IF NOT EXISTS "+r.place.schema(name.Schema)); err != nil {
				return err
			}
		}
		like := server.Do("CREATE TABLE IF NOT EXISTS " + quoteName(r.place.name(name)) + " (LIKE " + quoteName(name) + ")")
		if err := r.try(ctx, piece{o, append([]string{like}, o.Restore...)}); err != nil {
			return err
		}
	}
	return nil
}

// compare refuses the plan if a copy would be built otherwise than its original.
func (r *rehearsal) compare(ctx context.Context, p *recipe.Draft) error {
	rows := "(SELECT jsonb_agg(d)::text FROM (" + r.definitions(func(names ...string) []string { return r.in(r.place, names...) }) + ") AS d)"
	for _, name := range r.schemas() {
		// Deep in JSON, a name's quotes have backslashes.
		rows = fmt.Sprintf(`replace(%s, '%s.', substring(to_json(quote_ident(%s))::text FROM '^"(.*)"$') || '.')`, rows, r.place.schema(name), recipe.Literal(name))
	}
	if err := r.s.Send(ctx, "SET LOCAL search_path = ''"); err != nil {
		return err
	}
	differences, err := recipe.Ask[sql.NullString](ctx, r.s, r.differences("(SELECT jsonb_agg(d) FROM ("+r.definitions(asTheyAre)+") AS d)",
		"SELECT * FROM jsonb_to_recordset("+rows+"::jsonb) AS (object text, properties jsonb)",
		"property IN ('definition', 'condition', 'check', 'order of columns', 'type', 'collation', 'inheritance', 'storage', 'parents') OR property = 'options' AND object !~ '^column'"))
	if differences.Valid {
		p.Refuse("a copy cannot be built exactly like its original, so use --format sql: %s", differences.String)
	}
	return err
}

// rehearseAlter tries what ALTER TYPE would make again, or a script drop and create, on temporary tables.
func (x *facts) rehearseAlter(ctx context.Context, s *recipe.Session) error {
	return x.rehearse(ctx, s, temporary, func(r *rehearsal) error {
		var pieces []piece
		for _, t := range x.Tables {
			if t.Member == nil {
				continue
			}
			empty := x.converted(t, func(c recipe.Change) string { return "NULL::" + c.Type.SQL })
			standIn := []string{server.Do("CREATE TEMPORARY TABLE " + quote(t.Name) + " AS " + empty + " WITH NO DATA")}
			// A view that groups by the primary key may select any other column.
			if key := t.Table.PrimaryKey(); key != nil {
				standIn = append(standIn, fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s PRIMARY KEY (%s)", t.SQL, recipe.OwnName("key", t.Name), engine.Postgres.QuoteList(key.Columns())))
			}
			pieces = append(pieces, piece{new(object), standIn})
		}
		for _, o := range x.of(kindIndex, kindView, kindCheck, kindTrigger, kindPolicy) {
			if x.replaces()[x.Relations[o.Rel].name()] {
				// The statements about an owner or a tablespace need privileges, and show nothing.
				pieces = append(pieces, piece{o, slices.DeleteFunc(slices.Clone(o.Restore), func(s string) bool { return strings.HasPrefix(s, "SET ") || strings.HasPrefix(s, "ALTER VIEW") })})
			}
		}
		if err := r.try(ctx, pieces...); err != nil {
			return err
		}
		if err := r.tryOutsiders(ctx); err != nil {
			return err
		}
		return r.fitDefaults(ctx)
	})
}
