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

// A member is a member with the text of its definitions.
type member struct {
	*recipe.Member
	create string
	// attached has the table's indexes and triggers, in the order of their creation.
	attached             []string
	strict, withoutRowID bool
	// statements replace the table.
	statements []string
}

func (lite *Recipe) Plan(ctx context.Context, s *recipe.Session, f *recipe.Family, p *recipe.Plan) error {
	version := lite.version
	objects, err := readObjects(ctx, s)
	if err != nil {
		return err
	}
	var tables []member
	var statements []string
	for _, m := range f.Members {
		t, name := member{Member: m}, m.Table.Name.Name
		err := s.Conn.QueryRowContext(ctx, `SELECT sql, strict, wr FROM sqlite_master m JOIN pragma_table_list l USING (name)
			WHERE m.type = 'table' AND l.schema = 'main' AND name = ?`, name).Scan(&t.create, &t.strict, &t.withoutRowID)
		if err != nil {
			return err
		}
		t.attached, err = s.Texts(ctx, `SELECT sql FROM sqlite_master
			WHERE type IN ('index', 'trigger') AND tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL ORDER BY rowid`, name)
		if err != nil {
			return err
		}
		c := t.copy(f, p)
		if err := c.rehearse(ctx, s, p); err != nil {
			return err
		}
		t.checkDependants(f, objects, p)
		t.statements = t.rebuild(f, c)
		tables, statements = append(tables, t), append(statements, t.statements...)
		p.DiskBytes += 2 * (m.Table.Bytes.Value + m.Table.IndexBytes.Value) // the copy, and SQLite's journal
	}
	check(f, p)
	p.Add(recipe.Step{Phase: recipe.Swap, Title: "Rebuild the tables in one transaction", SQL: statements, Run: func(ctx context.Context, s *recipe.Session) error {
		return s.Retry(ctx, func() error { return rebuildAll(ctx, s, f, p, version, tables) })
	}})
	return nil
}

// rebuildAll rebuilds the tables in one transaction.
func rebuildAll(ctx context.Context, s *recipe.Session, f *recipe.Family, p *recipe.Plan, plannedAt []string, tables []member) error {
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
		return &recipe.RefusedError{Plan: p}
	}
	for _, t := range tables {
		if err := t.replace(ctx, s, f); err != nil {
			return fmt.Errorf("nothing was converted: %w", err)
		}
	}
	return s.Send(ctx, "COMMIT")
}

// replace runs the table's statements, and compares its definition with the old one.
// Each SELECT among them is a proof, and must find no row.
func (t member) replace(ctx context.Context, s *recipe.Session, f *recipe.Family) error {
	want, err := t.shape(ctx, s, f, true)
	if err != nil {
		return err
	}
	for _, statement := range t.statements {
		if !strings.HasPrefix(statement, "SELECT") {
			if err := s.Send(ctx, statement); err != nil {
				return err
			}
		} else if found, err := s.Texts(ctx, statement); err != nil {
			return err
		} else if len(found) > 0 {
			return fmt.Errorf("the copy of %s differs from the original", found[0])
		}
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
	return change.To
}

func quote(name string) string { return engine.SQLite.Quote(name) }

func asBytes(column string) string { return "unhex(" + quote(column) + ", '-{}')" }

// A tableCopy says how a table is built anew.
type tableCopy struct {
	name, create string
	// These are lists of the new table's columns, and of their values in the old one.
	// Stored leaves out the generated columns.
	stored, storedValues, all, allValues string
}

func (t member) copy(f *recipe.Family, p *recipe.Plan) tableCopy {
	name, create := t.Table.Name.Name, t.create
	var stored, storedValues, all, allValues []string
	if rowID := t.rowID(f); rowID != "" {
		stored, storedValues, all, allValues = []string{rowID}, []string{rowID}, []string{rowID}, []string{rowID}
	}
	for i, c := range t.Table.Columns {
		value := quote(c.Name)
		if change := t.Change(c.Name); change != nil {
			to := t.newType(f, change)
			if f.DropsCounter {
				create = ddl.WithoutAutoIncrement(create)
				p.Columns[0].To, to = to, to+" NOT NULL"
			} else {
				value = asBytes(c.Name)
			}
			var ok bool
			if create, ok = ddl.RetypeSQLite(create, i, to); !ok {
				p.Refuse("the definition of %s.%s cannot be found in the table's CREATE statement", name, c.Name)
			}
		}
		all, allValues = append(all, quote(c.Name)), append(allValues, value)
		if !c.Generated {
			stored, storedValues = append(stored, quote(c.Name)), append(storedValues, value)
		}
	}
	list := func(items []string) string { return strings.Join(items, ", ") }
	return tableCopy{name, create, list(stored), list(storedValues), list(all), list(allValues)}
}

// rehearse copies a few rows into a temporary table, to find a check that the new values break.
func (c tableCopy) rehearse(ctx context.Context, s *recipe.Session, p *recipe.Plan) error {
	table := quote(c.name)
	return s.Retry(ctx, func() error {
		defer s.Send(ctx, "ROLLBACK") //nolint:errcheck // if it fails, the connection is gone
		// SQLite stores each definition with these first words.
		if err := s.Send(ctx, "BEGIN", "CREATE TEMPORARY TABLE"+strings.TrimPrefix(c.create, "CREATE TABLE")); err != nil {
			return err
		}
		_, err := s.Conn.ExecContext(ctx, fmt.Sprintf("INSERT OR ABORT INTO temp.%s (%s) SELECT %s FROM main.%[1]s LIMIT 1000", table, c.stored, c.storedValues))
		switch code := resultCode(err); {
		case code == codeBrokenCheck:
			p.Refuse("rows of %s would break a check once converted, so change it first: %v", c.name, err)
		case code&0xff != codeConstraint: // the scans explain the other constraints
			return err
		}
		return nil
	})
}

// rebuild returns the statements that replace the table. The original is renamed
// and not the copy, so that the new definition is stored exactly as it is written.
func (t member) rebuild(f *recipe.Family, c tableCopy) []string {
	name := c.name
	table, old := quote(name), recipe.OwnName("old", name)
	sql := []string{
		"ALTER TABLE " + table + " RENAME TO " + old,
		c.create,
		fmt.Sprintf("INSERT OR ABORT INTO %s (%s) SELECT %s FROM %s", table, c.stored, c.storedValues, old),
		fmt.Sprintf("SELECT %s WHERE (SELECT count(*) FROM %s) <> (SELECT count(*) FROM %s) OR EXISTS (SELECT %s FROM %[2]s EXCEPT SELECT %[5]s FROM %[3]s)",
			recipe.Literal(name), old, table, c.allValues, c.all),
	}
	counts := func(c *schema.Column) bool { return c.Counter != nil && c.Counter.Kind == schema.AutoIncrement }
	if !f.DropsCounter && slices.ContainsFunc(t.Table.Columns, counts) {
		sql = append(sql, "DELETE FROM sqlite_sequence WHERE name = "+recipe.Literal(name),
			"UPDATE sqlite_sequence SET name = "+recipe.Literal(name)+" WHERE name = "+recipe.Literal(old))
	}
	return slices.Concat(sql, []string{"DROP TABLE " + old}, t.attached)
}

// rowID returns a name for the rows' hidden numbers, which full-text indexes may
// refer to. It returns "" if there are none, or if a column carries them over.
func (t member) rowID(f *recipe.Family) string {
	if t.withoutRowID || !f.DropsCounter && slices.ContainsFunc(t.Table.Columns, func(c *schema.Column) bool { return c.Counter != nil }) {
		return ""
	}
	for _, name := range []string{"rowid", "_rowid_", "oid"} {
		if t.Table.Column(name) == nil {
			return name
		}
	}
	return ""
}
