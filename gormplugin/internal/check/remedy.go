package check

import (
	"github.com/keywright/keywright/internal/keytype"
	live "github.com/keywright/keywright/internal/schema"
)

// retype says what to do about a column that does not suit its field. The
// column keeps its counter unless the plugin assigns its keys.
func (d *database) retype(table *live.Table, column *live.Column, f form, assigned bool) string {
	asText := form{Type: keytype.Type{Form: keytype.Text, Width: uuidTextLen, UUID: true}}
	switch {
	case f.UUID && f.Form == keytype.Bytes && asText.fits(d.engine, column.Type):
		return d.keepOrConvertText(table, column)
	case f.UUID && f.Form == keytype.Text && column.Type.Kind == live.Binary && holdsUUIDBytes(column.Type):
		return "declare the field as sqltypes.UUID"
	case f.Form != keytype.Integer && column.Type.Kind == live.Integer:
		return "use sqltypes.Snowflake, which keeps the old rows' keys"
	case column.Type.Kind != kindOfForm[f.Form]:
		return "convert the rows into a new column of that type, or change the field's type"
	}
	// It is of the right kind, but the wrong size.
	plain := d.advise(change{Table: d.shortName(table), Column: column, Type: f.columnType(d.engine), DropCounter: assigned})
	if f.Form != keytype.Integer || column.Type.Bytes == 8 {
		return plain
	}
	if assigned && column.Counter != nil {
		return d.online(table, column, live.ToSnowflake, plain)
	}
	return d.online(table, column, live.ToBigint, plain)
}

// keepOrConvertText says what to do about UUIDs that are stored as text, and sent as bytes.
func (d *database) keepOrConvertText(table *live.Table, column *live.Column) string {
	advice := "declare the field as sqltypes.UUIDText"
	if convert := d.convertCommand(table, column, live.ToBinary); convert != "" && column.Type.Kind == live.Text {
		advice += ", or store 16 bytes with: " + convert
	}
	return advice
}

// dropCounter says how to stop a column from numbering new rows.
func (d *database) dropCounter(table *live.Table, column *live.Column) string {
	return d.online(table, column, live.ToSnowflake, d.advise(change{Table: d.shortName(table), Column: column, DropCounter: true}))
}

// online offers keywright convert, where it applies, ahead of the plain way.
func (d *database) online(table *live.Table, column *live.Column, to live.Target, plain string) string {
	convert := d.convertCommand(table, column, to)
	if convert == "" {
		return plain
	}
	return "change it, and all that refers to it, with: " + convert + "; or, if nothing depends on it and writers can wait: " + plain
}

// convertCommand returns the command that converts the primary key which the
// column is, or refers to. It returns "" if there is no such key.
func (d *database) convertCommand(table *live.Table, column *live.Column, to live.Target) string {
	graph := live.References(d.tables)
	return graph.ConvertCommand(graph.Root(live.TableColumn{Table: table, Column: column}), to)
}

func holdsUUIDBytes(t live.Type) bool {
	return t.Length == 0 || t.Length == keytype.UUIDLen || t.Length > keytype.UUIDLen && !t.Padded
}
