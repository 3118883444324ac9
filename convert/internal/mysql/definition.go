package mysql

import (
	"context"
	"fmt"
	"slices"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/schema"
)

// A definition is a table's SHOW CREATE TABLE, from which statements are made.
type definition struct{ ddl.MySQLTable }

type foreignKey = ddl.MySQLForeignKey

// addKey returns the clause that adds a foreign key under a name, with a parent.
func addKey(k foreignKey, name, parent string) string {
	parent = quote(parent)
	if k.Database != "" {
		parent = quote(k.Database) + "." + parent
	}
	return fmt.Sprintf("ADD CONSTRAINT %s FOREIGN KEY %s REFERENCES %s %s", quote(name), k.Columns, parent, k.Rest)
}

func readDefinition(ctx context.Context, s *recipe.Session, table string) (*definition, error) {
	rows, err := server.Rows(ctx, s, "SHOW CREATE TABLE "+quote(table))
	if err != nil {
		return nil, err
	}
	d := &definition{ddl.ParseMySQL(rows[0][1])}
	if len(d.Unread) > 0 {
		return nil, fmt.Errorf("cannot read this part of the definition of %s: %.200s", table, d.Unread[0])
	}
	return d, nil
}

func hasKey(keys []foreignKey, name string) bool {
	return slices.ContainsFunc(keys, func(k foreignKey) bool { return k.Name == name })
}

// text returns all but the counter, for telling whether the table has changed.
func (d *definition) text() string {
	return fmt.Sprintf("%q %q %q %q", d.Items, d.ForeignKeys, d.Checks, d.Options)
}

// retyped returns a column's definition after the conversion. It reports false
// if the column's default has no equal in the new type.
func (f *family) retyped(t *member, c recipe.Change) (ddl.MySQLColumn, bool) {
	column := t.definition.Column(c.Column.Name)
	if f.DropsCounter {
		return column.WithoutCounter(), true
	}
	if f.losesCounter(c.Column) {
		column = column.WithoutCounter()
	}
	return column.Retype(c.Column.Type.Kind, c.Type)
}

func (f *family) losesCounter(c *schema.Column) bool {
	return c.Counter != nil && (f.DropsCounter || f.direct && slices.Contains(f.Key, c))
}
