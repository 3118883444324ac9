package sqlite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/schema"
)

// A member is a table to convert, with the way to make it again.
type member struct {
	*recipe.Member
	strict  bool
	rebuild ddl.SQLiteRebuild
}

// Plan adds the one step, which rebuilds every table.
func (lite *converter) Plan(ctx context.Context, s *recipe.Session, f *recipe.Family, p *recipe.Draft) error {
	version := lite.version
	tables, err := prepare(ctx, s, f, p)
	if err != nil {
		return err
	}
	var statements []string
	for _, t := range tables {
		statements = slices.Concat(statements, t.rebuild.Copy(), []string{t.rebuild.Differs()}, t.rebuild.Finish())
	}
	p.Add(recipe.Task{Phase: recipe.Swap, Title: "Rebuild the tables in one transaction", SQL: statements, Run: func(ctx context.Context, s *recipe.Session) error {
		return s.Retry(ctx, func() error { return rebuildAll(ctx, s, f, p, version, tables) })
	}})
	return nil
}

// Script returns the statements of that step, with the scans among them.
func (*converter) Script(ctx context.Context, s *recipe.Session, f *recipe.Family, p *recipe.Draft) ([]string, error) {
	tables, err := prepare(ctx, s, f, p)
	var scans []string
	for _, scan := range p.Scans {
		scans = append(scans, scan.Query)
	}
	var rebuilds []ddl.SQLiteRebuild
	for _, t := range tables {
		rebuilds = append(rebuilds, t.rebuild)
	}
	return ddl.SQLiteScript(scans, rebuilds...), err
}

// prepare returns the members, and fills in all of the plan but its steps.
func prepare(ctx context.Context, s *recipe.Session, f *recipe.Family, p *recipe.Draft) ([]member, error) {
	objects, err := readObjects(ctx, s)
	if err != nil {
		return nil, err
	}
	var tables []member
	for _, m := range f.Members {
		t := member{Member: m}
		err := s.Conn.QueryRowContext(ctx, "SELECT strict FROM pragma_table_list(?) WHERE schema = 'main'", m.Table.Name.Name).Scan(&t.strict)
		if err != nil {
			return nil, err
		}
		t.rebuild = t.edit(f, p)
		if err := t.rehearse(ctx, s, p); err != nil {
			return nil, err
		}
		t.checkDependants(f, objects, p)
		tables = append(tables, t)
		p.DiskBytes += 2 * (m.Table.Bytes.Value + m.Table.IndexBytes.Value) // the copy, and SQLite's journal
	}
	check(f, p)
	return tables, nil
}

// rebuildAll rebuilds the tables in one transaction.
func rebuildAll(ctx context.Context, s *recipe.Session, f *recipe.Family, p *recipe.Draft, plannedAt []string, tables []member) error {
	if err := s.Send(ctx, "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	defer s.Send(ctx, "ROLLBACK") //nolint:errcheck // it fails after a commit
	if version, err := s.Texts(ctx, "PRAGMA schema_version"); err != nil {
		return err
	} else if !slices.Equal(version, plannedAt) {
		return errors.New("the schema changed while the plan was made, so nothing was converted: run the command again")
	}
	// The application may have written since the rows were checked.
	if err := s.RunScans(ctx, p); err != nil {
		return err
	} else if p.Refused() {
		return &recipe.RefusedError{Plan: p.Plan}
	}
	for _, t := range tables {
		if err := t.replace(ctx, s, f); err != nil {
			return fmt.Errorf("nothing was converted: %w", err)
		}
	}
	return s.Send(ctx, "COMMIT")
}

// replace runs the table's statements, and compares its definition with the old one.
func (t member) replace(ctx context.Context, s *recipe.Session, f *recipe.Family) error {
	want, err := t.shape(ctx, s, f, true)
	if err != nil {
		return err
	}
	if err := s.Send(ctx, t.rebuild.Copy()...); err != nil {
		return err
	}
	if found, err := s.Texts(ctx, t.rebuild.Differs()); err != nil {
		return err
	} else if len(found) > 0 {
		return fmt.Errorf("the copy of %s differs from the original", found[0])
	}
	if err := s.Send(ctx, t.rebuild.Finish()...); err != nil {
		return err
	}
	got, err := t.shape(ctx, s, f, false)
	if err != nil {
		return err
	}
	return recipe.SameDefinition(t.Table.Name.Name, want, got)
}

// newType returns the type that a column gets. Only INTEGER makes a primary key number its rows.
func (t member) newType(f *recipe.Family, change *recipe.Change) string {
	if f.DropsCounter {
		return map[bool]string{false: "bigint", true: "int"}[t.strict]
	}
	return change.Type.SQL
}

func quote(name string) string { return engine.SQLite.Quote(name) }

func asBytes(column string) string { return "unhex(" + quote(column) + ", '-{}')" }

// edit returns the table's new definition, and its new values.
func (t member) edit(f *recipe.Family, p *recipe.Draft) ddl.SQLiteRebuild {
	name := t.Table.Name.Name
	r := ddl.SQLiteRebuild{
		Table: t.Table, Create: t.Table.Definition[0], Old: recipe.OwnName("old", name),
		Values: map[*schema.Column]string{}, DropsCounter: f.DropsCounter,
	}
	for _, change := range t.Changes {
		c, to := change.Column, t.newType(f, &change)
		switch {
		case f.DropsCounter:
			r.Create = ddl.WithoutAutoIncrement(r.Create)
			for i := range p.Columns {
				if p.Columns[i].Table == t.Table.Name.String() {
					p.Columns[i].To = to
				}
			}
			to += " NOT NULL"
		case f.To == recipe.Binary:
			r.Values[c] = asBytes(c.Name)
		default:
			r.Values[c] = "CAST(" + quote(c.Name) + " AS " + to + ")"
		}
		if change.Type.Collation != "" {
			to += " COLLATE " + quote(change.Type.Collation)
		}
		var ok bool
		if r.Create, ok = ddl.RetypeSQLite(r.Create, slices.Index(t.Table.Columns, c), to); !ok {
			p.Refuse("the definition of %s.%s cannot be found in the table's CREATE statement", name, c.Name)
		}
	}
	return r
}

// rehearse copies a few rows into a temporary table, to find a check that the new values break.
func (t member) rehearse(ctx context.Context, s *recipe.Session, p *recipe.Draft) error {
	table := quote(t.Table.Name.Name)
	columns, values := t.rebuild.Columns(false)
	return s.Retry(ctx, func() error {
		defer s.Send(ctx, "ROLLBACK") //nolint:errcheck // if it fails, the connection is gone
		// SQLite stores each definition with these first words.
		if err := s.Send(ctx, "BEGIN", "CREATE TEMPORARY TABLE"+strings.TrimPrefix(t.rebuild.Create, "CREATE TABLE")); err != nil {
			return err
		}
		_, err := s.Conn.ExecContext(ctx, fmt.Sprintf("INSERT OR ABORT INTO temp.%s (%s) SELECT %s FROM main.%[1]s LIMIT 1000", table, columns, values))
		switch code := resultCode(err); {
		case code == codeBrokenCheck:
			p.Refuse("rows of %s would break a check once converted, so change it first: %v", t.Table.Name.Name, err)
		case code&0xff != codeConstraint: // the scans explain the other constraints
			return err
		}
		return nil
	})
}
