package gormplugin

// Save and the saving of a has-one or has-many are upserts that mean the primary key.
// MySQL acts on any unique index, and so would overwrite a row with another key, or give
// it another owner. This file makes the statement fail there, as it does on other engines.

import (
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// otherRowMark is in the database's error.
const otherRowMark = "keywright_other_row_"

// otherRowCondition returns what is true where such an upsert would change a row with
// another key. It is nil for an upsert of the caller's own, which may mean that.
func (u *upsert) otherRowCondition(stmt *gorm.Statement) clause.Expression {
	conflict, ok := onConflict(stmt)
	primary := stmt.Schema.PrimaryFieldDBNames
	if !ok || !dialectOf(stmt).DuplicateKey || len(primary) == 0 {
		return nil
	}
	if !u.nested {
		if conflict.UpdateAll && len(conflict.Columns) == 0 && isSave(stmt) {
			return differs(stmt, primary)
		}
		return nil
	}
	if named, _ := conflictTarget(stmt); !named.isPrimary(stmt.Schema) || len(conflict.DoUpdates) == 0 {
		return nil
	}
	owner := make([]string, len(conflict.DoUpdates))
	for i, assignment := range conflict.DoUpdates {
		owner[i] = assignment.Column.Name
	}
	return gorm.Expr("? AND ?", differs(stmt, primary), differs(stmt, owner))
}

// isSave knows Save by what it leaves in the statement: a setting for a slice,
// and for a struct the remains of the update that found no row.
func isSave(stmt *gorm.Statement) bool {
	_, ofSlice := stmt.Settings.Load("gorm:update_track_time")
	return ofSlice || stmt.SkipHooks && slices.Contains(stmt.Selects, "*")
}

// differs is true where the stored row and the proposed one differ in any of the columns.
func differs(stmt *gorm.Statement, columns []string) clause.Expr {
	var vars []any
	for _, name := range columns {
		vars = append(vars, clause.Column{Name: name}, proposedValue(stmt, name))
	}
	return gorm.Expr("NOT (? <=> ?"+strings.Repeat(" AND ? <=> ?", len(columns)-1)+")", vars...)
}

// failOnOtherRow returns an assignment that changes nothing, and fails where u.otherRow is true.
func (u *upsert) failOnOtherRow(stmt *gorm.Statement) clause.Assignment {
	key, fail := clause.Column{Name: stmt.Schema.PrimaryFieldDBNames[0]}, fmt.Sprintf(dialectOf(stmt).Fail, otherRowMark)
	// The failure is a number, so it stays out of the result, which must have the key's type.
	return clause.Assignment{Column: key, Value: gorm.Expr("IF(IF(?, "+fail+", 0), ?, ?)", u.otherRow, key, key, key)}
}

func otherRowError(stmt *gorm.Statement) error {
	return fmt.Errorf("%w: a row of %s with another key holds one of the unique values, and would have been changed; "+
		"to update that row, load it first, or use Create with clause.OnConflict", ErrConflict, stmt.Schema.Name)
}
