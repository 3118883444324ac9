package remedy

import (
	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/schema"
)

// addToSQLite makes a table again with one more column or constraint. NewRowID
// says that this turns one of its columns into the rowid.
func addToSQLite(t *schema.Table, item string, newRowID bool) Remedy {
	create, ok := ddl.ExtendSQLite(t.Definition[0], len(t.Columns), item)
	if !ok {
		return none("the definition of %s could not be edited", t.Name.Name)
	}
	rebuild := ddl.SQLiteRebuild{Table: t, Create: create, Old: "_kw_old", NewRowID: newRowID}
	return script("The SQL makes the table again and copies its rows, while other writers wait.", ddl.SQLiteScript(nil, rebuild)...)
}
