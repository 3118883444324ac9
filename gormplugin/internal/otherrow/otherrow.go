// Package otherrow keeps GORM's own upserts on MySQL from changing a row with another key.
//
// Save, and the saving of a has-one or has-many, are upserts that mean the primary key.
// MySQL acts on any unique index, and so would overwrite another row, or give it another
// owner. A guard makes the statement fail there, as it does on other engines.
package otherrow

import (
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
)

// Mark is in the database's error when a guard has failed the statement.
const Mark = "keywright_other_row_"

// Guard returns what to put before an upsert's assignments. It changes nothing, and fails where they
// would change another row. It is empty for an upsert of the caller's own, which may mean that.
// Nested says that GORM is saving the rows as an association.
func Guard(stmt *gorm.Statement, conflict clause.OnConflict, nested bool) clause.Set {
	dialect, primary := engine.UpsertsOf(stmt.Name()), stmt.Schema.PrimaryFieldDBNames
	if !dialect.DuplicateKey || len(primary) == 0 {
		return nil
	}
	var other clause.Expr
	switch {
	case !nested && conflict.UpdateAll && len(conflict.Columns) == 0 && isSave(stmt):
		other = differs(primary)
	case nested && len(conflict.DoUpdates) > 0 && slices.EqualFunc(conflict.Columns, primary, isNamed):
		owner := make([]string, len(conflict.DoUpdates))
		for i, assignment := range conflict.DoUpdates {
			owner[i] = assignment.Column.Name
		}
		other = gorm.Expr("? AND ?", differs(primary), differs(owner))
	default:
		return nil
	}
	if target.IsMock(stmt.DB) { // which expects the SQL that GORM writes
		return nil
	}
	// The failure is a number, so it stays out of the result, which must have the key's type.
	key, fail := clause.Column{Name: primary[0]}, fmt.Sprintf(dialect.Fail, Mark)
	return clause.Set{{Column: key, Value: gorm.Expr("IF(IF(?, "+fail+", 0), ?, ?)", other, key, key, key)}}
}

func isNamed(c clause.Column, name string) bool { return c.Name == name }

// isSave knows Save by what it leaves in the statement: a setting for a slice,
// and for a struct the remains of the update that found no row.
func isSave(stmt *gorm.Statement) bool {
	_, ofSlice := stmt.Settings.Load("gorm:update_track_time")
	return ofSlice || stmt.SkipHooks && slices.Contains(stmt.Selects, "*")
}

// differs is true where the stored row and the proposed one differ in any of the columns.
func differs(columns []string) clause.Expr {
	const same = "? <=> VALUES(?)"
	var vars []any
	for _, name := range columns {
		vars = append(vars, clause.Column{Name: name}, clause.Column{Name: name})
	}
	return gorm.Expr("NOT ("+same+strings.Repeat(" AND "+same, len(columns)-1)+")", vars...)
}
