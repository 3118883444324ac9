package compare

import (
	"fmt"
	"strings"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/sqltypes"
)

// RefuseNullKey is a callback for Table("t").Create(map), which has no model and so gets no key.
// Other engines refuse such a row, but SQLite stores NULL as its primary key.
func (g *Guard) RefuseNullKey(db *gorm.DB) {
	stmt := db.Statement
	if g.engine != engine.SQLite || stmt.Schema != nil || db.Error != nil || db.DryRun || target.IsMock(db) {
		return
	}
	for name, c := range g.models.current(stmt).byName[strings.ToLower(stmt.Table)] {
		if c.key == nil || !c.key.PrimaryKey || !lacks(stmt.Dest, name) {
			continue
		}
		// An INTEGER PRIMARY KEY is a counter.
		const query = `SELECT 1 FROM pragma_table_info(?) WHERE lower(name) = ? AND NOT "notnull" AND dflt_value IS NULL AND upper(type) <> 'INTEGER'`
		staysNull, err := engine.Rows(stmt.Context, target.Conn(stmt), query, stmt.Table, name)
		if len(staysNull) > 0 {
			err = fmt.Errorf("%w: a map for %s has no %s; set it, or use Model in place of Table", sqltypes.ErrUnassigned, stmt.Table, name)
		}
		if db.AddError(err) != nil {
			return
		}
	}
}

// lacks reports whether any of a create's maps has no value for a column.
func lacks(rows any, column string) bool {
	switch rows := rows.(type) {
	case *map[string]any:
		return lacks(*rows, column)
	case *[]map[string]any:
		return lacks(*rows, column)
	case []map[string]any:
		for _, row := range rows {
			if lacks(row, column) {
				return true
			}
		}
	case map[string]any:
		for name, value := range rows {
			if value != nil && strings.EqualFold(strings.Trim(name, "`\""), column) {
				return false
			}
		}
		return true
	}
	return false
}
