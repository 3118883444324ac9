package postgres

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

// rehearse tries every definition on empty temporary tables that have the new
// types, and rolls back. The server itself thus says which objects would break,
// and writes each index's definition for the shadow columns.
func (x *facts) rehearse(ctx context.Context, s *recipe.Session) error {
	if x.account.Standby || !x.account.MayRehearse || slices.ContainsFunc(x.tables, func(t *member) bool { return !t.MayRead || t.Special && !x.family.Script }) {
		return nil // the plan is refused anyway
	}
	var adapt []func()
	err := aside(ctx, s, func() error {
		adapt = nil
		for _, t := range x.tables {
			changes, err := x.rehearseTable(ctx, s, t)
			if err != nil {
				return err
			}
			adapt = append(adapt, changes...)
		}
		return x.rehearseQueries(ctx, s)
	})
	// The facts change only now, because an attempt may have been repeated.
	for _, change := range adapt {
		change()
	}
	return err
}

// try runs a statement for an object, and records the server's reason if it is not valid.
func (o *object) try(ctx context.Context, s *recipe.Session, statement string) error {
	_, err := s.Conn.ExecContext(ctx, "SAVEPOINT attempt; "+statement+"; RELEASE attempt")
	o.broken = ""
	if state := engine.Code(err); strings.HasPrefix(state, "42") || strings.HasPrefix(state, "22") || state == "0A000" {
		o.broken = strings.TrimPrefix(err.Error(), "ERROR: ")
		return s.Send(ctx, "ROLLBACK TO attempt")
	}
	return err
}

// decoy starts the name of each column that a stand-in has before its real
// ones. A definition that picks columns by their position gets the decoys.
const decoy = recipe.Prefix + "decoy_"

// standIn returns the statement that creates an empty, temporary table with the new types.
func (t *member) standIn(name string, withDecoys bool) string {
	const mostColumns = 1600
	var decoys string
	for i := 0; withDecoys && i < min(len(t.Table.Columns), mostColumns-len(t.Table.Columns)); i++ {
		decoys += fmt.Sprintf("0 AS %s%d, ", decoy, i)
	}
	empty := t.converted(func(c recipe.Change) string { return "NULL::" + c.Type.SQL })
	return "CREATE TEMPORARY TABLE " + quote(name) + " AS SELECT " + decoys + "* FROM (" + empty + ") AS converted WITH NO DATA"
}

// rehearseTable tries a table's defaults and indexes. It returns what to change in the facts.
func (x *facts) rehearseTable(ctx context.Context, s *recipe.Session, t *member) (adapt []func(), err error) {
	name := recipe.OwnName("trial", t.Schema, t.Name)
	trial := "pg_temp." + name
	if err := s.Send(ctx, t.standIn(name, false)); err != nil {
		return nil, err
	}
	for _, column := range x.on(t, "column") {
		for _, candidate := range defaults(column.Detail.Default, t.Change(column.Name).Type.SQL) {
			if err := column.try(ctx, s, fmt.Sprintf("ALTER TABLE %s ALTER %s SET DEFAULT %s", trial, quote(column.Name), candidate)); err != nil {
				return nil, err
			}
			if column.broken == "" {
				adapt = append(adapt, func() { column.Detail.Default = candidate })
				break
			}
		}
	}
	indexes := x.on(t, "index")
	for i, index := range indexes {
		unique := map[bool]string{true: "UNIQUE "}[index.Detail.Unique]
		if err := index.try(ctx, s, fmt.Sprintf("CREATE %sINDEX %s_%d ON %s %s", unique, name, i, trial, index.Detail.Definition)); err != nil {
			return nil, err
		}
	}
	for _, c := range t.Changes {
		if err := s.Send(ctx, fmt.Sprintf("ALTER TABLE %s RENAME %s TO %s", trial, quote(c.Column.Name), t.shadow(c.Column.Name))); err != nil {
			return nil, err
		}
	}
	for i, index := range indexes {
		if index.broken != "" {
			continue
		}
		texts, err := s.Texts(ctx, "SELECT pg_get_indexdef($1::text::regclass)", fmt.Sprintf("%s_%d", trial, i))
		if err != nil {
			return nil, err
		}
		_, rest, found := strings.Cut(texts[0], " USING ")
		if !found {
			return nil, errors.New("cannot read the definition " + texts[0])
		}
		adapt = append(adapt, func() { index.Detail.Definition = "USING " + rest })
	}
	return adapt, nil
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

// rehearseQueries tries the views, checks, triggers and policies. Temporary
// tables and views come first on the search path. So stand-ins take the place of
// the real ones, in definitions that were written out without their schemas.
func (x *facts) rehearseQueries(ctx context.Context, s *recipe.Session) error {
	var schemas []string
	for _, o := range x.of("column", "view") {
		recipe.AddOnce(&schemas, x.relations[o.Rel].Schema)
	}
	path := engine.Postgres.QuoteList(slices.Concat(schemas, x.family.Database.SearchPath))
	if err := s.Send(ctx, "SET LOCAL search_path = "+path); err != nil {
		return err
	}
	unqualified, err := readRows[object](ctx, s, objectsQuery, x.changedJSON())
	if err != nil {
		return err
	}
	for _, t := range x.tables {
		visible, err := s.Texts(ctx, "SELECT 'yes' WHERE pg_table_is_visible($1::bigint::oid)", t.ID)
		if err != nil {
			return err
		}
		if len(visible) == 0 {
			continue
		}
		statements := []string{t.standIn(t.Name, !x.family.Script)}
		// A view that groups by the primary key may select any other column.
		if key := t.Table.PrimaryKey(); key != nil {
			statements = append(statements, fmt.Sprintf("ALTER TABLE pg_temp.%s ADD PRIMARY KEY (%s)", quote(t.Name), engine.Postgres.QuoteList(key.Columns())))
		}
		if err := s.Send(ctx, statements...); err != nil {
			return err
		}
	}
	for _, o := range x.of("view", "check", "trigger", "policy") {
		i := slices.IndexFunc(unqualified, func(u *object) bool { return u.Key == o.Key })
		if i < 0 || unqualified[i].Probe == "" {
			continue
		}
		name := recipe.OwnName("probe", o.Key)
		if unqualified[i].Detail.Visible {
			name = o.Name
		}
		if err := o.try(ctx, s, "CREATE TEMPORARY VIEW "+quote(name)+" AS "+unqualified[i].Probe); err != nil {
			return err
		}
		decoys, err := s.Texts(ctx, `SELECT attname FROM pg_rewrite r JOIN pg_depend ON classid = r.tableoid AND objid = r.oid
			JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
			WHERE ev_class = to_regclass($1) AND starts_with(attname, $2)`, "pg_temp."+quote(name), decoy)
		if err != nil {
			return err
		}
		if len(decoys) > 0 {
			o.broken = "it names a table's columns by their position, which changes"
		}
	}
	return nil
}
