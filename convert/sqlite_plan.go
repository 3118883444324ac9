package convert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A sqliteTable is a member with the text of its definitions.
type sqliteTable struct {
	*Member
	create string
	// attached has the table's indexes and triggers, in the order of their creation.
	attached             []string
	strict, withoutRowID bool
	// statements replace the table.
	statements []string
}

func (lite *sqlite) plan(ctx context.Context, s *session, f *Family, p *Plan) error {
	version := lite.version
	objects, err := sqliteObjects(ctx, s)
	if err != nil {
		return err
	}
	var tables []sqliteTable
	var statements []string
	for _, m := range f.Members {
		t, name := sqliteTable{Member: m}, m.Table.Name.Name
		err := s.conn.QueryRowContext(ctx, `SELECT sql, strict, wr FROM sqlite_master m JOIN pragma_table_list l USING (name)
			WHERE m.type = 'table' AND l.schema = 'main' AND name = ?`, name).Scan(&t.create, &t.strict, &t.withoutRowID)
		if err != nil {
			return err
		}
		t.attached, err = s.texts(ctx, `SELECT sql FROM sqlite_master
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
	sqliteCheck(f, p)
	p.add(Step{Phase: Swap, Title: "Rebuild the tables in one transaction", SQL: statements, run: func(ctx context.Context, s *session) error {
		return s.retry(ctx, func() error { return sqliteRun(ctx, s, f, p, version, tables) })
	}})
	return nil
}

// sqliteRun rebuilds the tables in one transaction.
func sqliteRun(ctx context.Context, s *session, f *Family, p *Plan, plannedAt []string, tables []sqliteTable) error {
	if err := s.send(ctx, "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	defer s.send(ctx, "ROLLBACK") //nolint:errcheck // it fails after a commit
	if version, err := s.texts(ctx, "PRAGMA schema_version"); err != nil {
		return err
	} else if !slices.Equal(version, plannedAt) {
		return errors.New("the schema changed while the plan was made, so nothing was converted: run the command again")
	}
	// The application may have written since the rows were checked.
	if err := s.scan(ctx, p); err != nil {
		return err
	} else if p.Refused() {
		return &RefusedError{p}
	}
	for _, t := range tables {
		if err := t.replace(ctx, s, f); err != nil {
			return fmt.Errorf("nothing was converted: %w", err)
		}
	}
	return s.send(ctx, "COMMIT")
}

// replace runs the table's statements, and compares its definition with the old one.
// Each SELECT among them is a proof, and must find no row.
func (t sqliteTable) replace(ctx context.Context, s *session, f *Family) error {
	want, err := t.shape(ctx, s, f, true)
	if err != nil {
		return err
	}
	for _, statement := range t.statements {
		if !strings.HasPrefix(statement, "SELECT") {
			if err := s.send(ctx, statement); err != nil {
				return err
			}
		} else if found, err := s.texts(ctx, statement); err != nil {
			return err
		} else if len(found) > 0 {
			return fmt.Errorf("the copy of %s differs from the original", found[0])
		}
	}
	got, err := t.shape(ctx, s, f, false)
	if err != nil {
		return err
	}
	return sameDefinition(t.Table.Name.Name, want, got)
}

// newType returns the type that a column gets. Only INTEGER makes a primary key number its rows.
func (t sqliteTable) newType(f *Family, change *Change) string {
	if f.DropsCounter {
		return map[bool]string{false: "bigint", true: "int"}[t.strict]
	}
	return change.To
}

func sqliteQuote(name string) string { return engine.SQLite.Quote(name) }

func sqliteBytes(column string) string { return "unhex(" + sqliteQuote(column) + ", '-')" }

// A sqliteCopy says how a table is built anew.
type sqliteCopy struct {
	name, create string
	// These are lists of the new table's columns, and of their values in the old one.
	// Stored leaves out the generated columns.
	stored, storedValues, all, allValues string
}

func (t sqliteTable) copy(f *Family, p *Plan) sqliteCopy {
	name, create := t.Table.Name.Name, t.create
	var stored, storedValues, all, allValues []string
	if rowID := t.rowID(f); rowID != "" {
		stored, storedValues, all, allValues = []string{rowID}, []string{rowID}, []string{rowID}, []string{rowID}
	}
	for i, c := range t.Table.Columns {
		value := sqliteQuote(c.Name)
		if change := t.Change(c.Name); change != nil {
			to := t.newType(f, change)
			if f.DropsCounter {
				create = engine.WithoutAutoIncrement(create)
				p.Columns[0].To, to = to, to+" NOT NULL"
			} else {
				value = sqliteBytes(c.Name)
			}
			var ok bool
			if create, ok = engine.RetypeSQLite(create, i, to); !ok {
				p.refuse("the definition of %s.%s cannot be found in the table's CREATE statement", name, c.Name)
			}
		}
		all, allValues = append(all, sqliteQuote(c.Name)), append(allValues, value)
		if !c.Generated {
			stored, storedValues = append(stored, sqliteQuote(c.Name)), append(storedValues, value)
		}
	}
	list := func(items []string) string { return strings.Join(items, ", ") }
	return sqliteCopy{name, create, list(stored), list(storedValues), list(all), list(allValues)}
}

// rehearse copies a few rows into a temporary table, to find a check that the new values break.
func (c sqliteCopy) rehearse(ctx context.Context, s *session, p *Plan) error {
	table := sqliteQuote(c.name)
	return s.retry(ctx, func() error {
		defer s.send(ctx, "ROLLBACK") //nolint:errcheck // if it fails, the connection is gone
		// SQLite stores each definition with these first words.
		if err := s.send(ctx, "BEGIN", "CREATE TEMPORARY TABLE"+strings.TrimPrefix(c.create, "CREATE TABLE")); err != nil {
			return err
		}
		_, err := s.conn.ExecContext(ctx, fmt.Sprintf("INSERT OR ABORT INTO temp.%s (%s) SELECT %s FROM main.%[1]s LIMIT 1000", table, c.stored, c.storedValues))
		switch code := sqliteCode(err); {
		case code == sqliteBrokenCheck:
			p.refuse("rows of %s would break a check once converted, so change it first: %v", c.name, err)
		case code&0xff != sqliteConstraint: // the scans explain the other constraints
			return err
		}
		return nil
	})
}

// rebuild returns the statements that replace the table. The original is renamed
// and not the copy, so that the new definition is stored exactly as it is written.
func (t sqliteTable) rebuild(f *Family, c sqliteCopy) []string {
	name := c.name
	table, old := sqliteQuote(name), ownName("old", name)
	sql := []string{
		"ALTER TABLE " + table + " RENAME TO " + old,
		c.create,
		fmt.Sprintf("INSERT OR ABORT INTO %s (%s) SELECT %s FROM %s", table, c.stored, c.storedValues, old),
		fmt.Sprintf("SELECT %s WHERE (SELECT count(*) FROM %s) <> (SELECT count(*) FROM %s) OR EXISTS (SELECT %s FROM %[2]s EXCEPT SELECT %[5]s FROM %[3]s)",
			literal(name), old, table, c.allValues, c.all),
	}
	counts := func(c *schema.Column) bool { return c.Counter != nil && c.Counter.Kind == schema.AutoIncrement }
	if !f.DropsCounter && slices.ContainsFunc(t.Table.Columns, counts) {
		sql = append(sql, "DELETE FROM sqlite_sequence WHERE name = "+literal(name),
			"UPDATE sqlite_sequence SET name = "+literal(name)+" WHERE name = "+literal(old))
	}
	return slices.Concat(sql, []string{"DROP TABLE " + old}, t.attached)
}

// rowID returns a name for the rows' hidden numbers, which full-text indexes may
// refer to. It returns "" if there are none, or if a column carries them over.
func (t sqliteTable) rowID(f *Family) string {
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
