package remedy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/schema"
)

// retypeSQLite changes the type of one column that holds no key of its own.
func (m Maker) retypeSQLite(p plan) Remedy {
	c := p.columns[0]
	next := p.types[c]
	if len(p.columns) > 1 || c.Type.Kind == next.Kind || next.Kind != schema.Integer && next.Kind != schema.Text {
		return none("SQLite cannot change a column's type or collation: the table has to be created anew, and its rows copied")
	}
	newType, check := "TEXT", ""
	if next.Kind == schema.Integer {
		newType = "INT" // unlike INTEGER, it never makes the column the rowid
		check = fmt.Sprintf("\n  AND NOT EXISTS (SELECT 1 FROM keywright_old WHERE CAST(CAST(%s AS INT) AS TEXT) <> %[1]s)", m.name(c))
	} else if next.Collation != "" {
		newType += " COLLATE " + m.Engine.Quote(next.Collation)
	}
	return m.rebuild(c.Table, check, func(create string) (string, bool) {
		return ddl.RetypeSQLite(create, slices.Index(c.Table.Columns, c.Column), newType)
	})
}

// rebuild makes a table again from an edited CREATE TABLE statement, which is
// the only way to change a column or a key in SQLite. The rows keep their rowids.
// The check is empty, or adds an AND to the condition under which the copy counts as whole.
func (m Maker) rebuild(t *schema.Table, check string, edit func(create string) (string, bool)) Remedy {
	definitions := m.Definitions[t.Name]
	if len(definitions) == 0 {
		return none("the definition of %s could not be read", t.Name.Name)
	}
	create, ok := edit(definitions[0])
	if !ok {
		return none("the definition of %s could not be edited", t.Name.Name)
	}
	var columns []string
	if key := t.PrimaryKey(); (key == nil || !key.Clustered) && t.Column("_rowid_") == nil {
		columns = append(columns, "_rowid_")
	}
	for _, c := range t.Columns {
		if !c.Generated {
			columns = append(columns, m.Engine.Quote(c.Name))
		}
	}
	table, list := m.Engine.Quote(t.Name.Name), strings.Join(columns, ", ")
	statements := []string{
		// With these two, the rename leaves views, triggers and foreign keys pointing at the old name.
		"PRAGMA foreign_keys = OFF", "PRAGMA legacy_alter_table = ON",
		"CREATE TEMP TABLE keywright_copied (whole NOT NULL)",
		"BEGIN IMMEDIATE",
		"ALTER TABLE " + table + " RENAME TO keywright_old",
		create,
		fmt.Sprintf("INSERT INTO %s (%s)\n  SELECT %[2]s FROM keywright_old", table, list),
		// The sqlite3 shell goes on after an error. A rollback leaves it nothing to drop.
		fmt.Sprintf("INSERT INTO keywright_copied SELECT 1 WHERE (SELECT count(*) FROM %s) = (SELECT count(*) FROM keywright_old)%s", table, check),
		"INSERT OR ROLLBACK INTO keywright_copied SELECT max(whole) FROM keywright_copied",
	}
	if slices.ContainsFunc(t.Columns, func(c *schema.Column) bool { return c.Counter != nil && c.Counter.Kind == schema.AutoIncrement }) {
		name := "'" + strings.ReplaceAll(t.Name.Name, "'", "''") + "'" // the counter may be beyond the greatest key
		statements = append(statements,
			"DELETE FROM sqlite_sequence WHERE name = "+name+" AND EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'keywright_old')",
			"UPDATE sqlite_sequence SET name = "+name+" WHERE name = 'keywright_old'")
	}
	statements = slices.Concat(statements, []string{"DROP TABLE keywright_old"}, definitions[1:],
		[]string{"COMMIT", "DROP TABLE keywright_copied", "PRAGMA legacy_alter_table = OFF", "PRAGMA foreign_keys = ON"})
	return script("The SQL makes the table again and copies its rows, while other writers wait.", statements...)
}
