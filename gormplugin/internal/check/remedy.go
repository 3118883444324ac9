package check

import (
	"slices"

	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/keytype"
	live "github.com/keywright/keywright/internal/schema"
)

// retype says what to do about a column that does not suit its field. The
// column keeps its counter unless the plugin assigns its keys.
func (d *database) retype(table *live.Table, column *live.Column, f form, assigned bool) string {
	asText := form{Type: keytype.Type{Form: keytype.Text, Width: 36, UUID: true}}
	switch {
	case f.UUID && f.Form == keytype.Bytes && asText.fits(d.engine, column.Type):
		advice := "declare the field as sqltypes.UUIDText"
		if convert := d.convertCommand(table, column, "binary"); convert != "" && column.Type.Kind == live.Text {
			advice += ", or store 16 bytes with: " + convert
		}
		return advice
	case f.UUID && f.Form == keytype.Text && column.Type.Kind == live.Binary && holdsUUIDBytes(column.Type):
		return "declare the field as sqltypes.UUID"
	case f.Form != keytype.Integer && column.Type.Kind == live.Integer:
		return "use sqltypes.Snowflake, which keeps the old rows' keys"
	case column.Type.Kind != kindOfForm[f.Form]:
		return "convert the rows into a new column of that type, or change the field's type"
	}
	// It is of the right kind, but the wrong size.
	plain := d.advise(engine.Change{Table: d.shortName(table), Column: column, Type: f.columnType(d.engine), DropCounter: assigned})
	if f.Form != keytype.Integer || column.Type.Bytes == 8 {
		return plain
	}
	if assigned && column.Counter != nil {
		return d.online(table, column, "snowflake", plain)
	}
	return d.online(table, column, "bigint", plain)
}

// dropCounter says how to stop a column from numbering new rows.
func (d *database) dropCounter(table *live.Table, column *live.Column) string {
	return d.online(table, column, "snowflake", d.advise(engine.Change{Table: d.shortName(table), Column: column, DropCounter: true}))
}

func (d *database) advise(change engine.Change) string {
	stmt := d.session.Statement
	return d.engine.Advise(stmt.Context, target.Conn(stmt), change)
}

// online offers keywright convert, where it applies, ahead of the plain way.
func (d *database) online(table *live.Table, column *live.Column, to, plain string) string {
	convert := d.convertCommand(table, column, to)
	if convert == "" {
		return plain
	}
	return "change it, and all that refers to it, with: " + convert + "; or, if nothing depends on it and writers can wait: " + plain
}

// convertCommand returns the command that converts the primary key which the
// column is, or refers to. It returns "" if there is no such key.
func (d *database) convertCommand(table *live.Table, column *live.Column, to string) string {
	for seen := map[*live.Column]bool{}; !seen[column]; {
		seen[column] = true
		table, column = d.parentOf(table, column)
	}
	if key := table.PrimaryKey(); key == nil || !slices.Contains(key.Columns(), column.Name) || len(key.Parts) > 1 && column.Counter == nil {
		return ""
	}
	return live.ConvertCommand(d.shortName(table).String(), to)
}

// parentOf returns the column that a column refers to, or else the column itself.
func (d *database) parentOf(table *live.Table, column *live.Column) (*live.Table, *live.Column) {
	for _, reference := range table.ForeignKeys {
		pair, parent := slices.Index(reference.Columns, column.Name), d.tables.Table(reference.Parent)
		if pair >= 0 && parent != nil && parent.Column(reference.ParentColumns[pair]) != nil {
			return parent, parent.Column(reference.ParentColumns[pair])
		}
	}
	return table, column
}

func holdsUUIDBytes(t live.Type) bool {
	return t.Length == 0 || t.Length == keytype.UUIDLen || t.Length > keytype.UUIDLen && !t.Padded
}
