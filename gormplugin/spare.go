package gormplugin

import (
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"
	"gorm.io/gorm/clause"
)

// spareStoredKeys stops UpdateAll from overwriting an existing row's second key,
// such as its public ID, with one that was made for a new row.
func (u *upsert) spareStoredKeys(stmt *gorm.Statement) {
	if _, ok := onConflict(stmt); !ok {
		return
	}
	for f, field := range u.fields {
		if field.PrimaryKey {
			continue
		}
		var fresh []any
		for _, keys := range u.assigned {
			if keys[f].exists() {
				fresh = append(fresh, keys[f].value)
			}
		}
		if len(fresh) > 0 {
			u.spare(stmt, field.DBName, fresh)
		}
	}
}

// spare changes "SET column = the proposed value", so that none of the fresh
// keys replaces a stored one.
func (u *upsert) spare(stmt *gorm.Statement, column string, fresh []any) {
	if conflict, _ := onConflict(stmt); conflict.UpdateAll {
		previewValues(stmt)
	}
	proposed := proposedValue(stmt, column)
	stored := clause.Column{Table: clause.CurrentTable, Name: column}
	value := gorm.Expr("COALESCE(?, ?)", stored, proposed)
	if len(fresh) < u.rows.Len { // the keys that the caller set do overwrite
		value = gorm.Expr("CASE WHEN ? IN ? THEN ? ELSE ? END", proposed, fresh, value, proposed)
	}
	conflict, _ := onConflict(stmt)
	conflict.DoUpdates = slices.Clone(conflict.DoUpdates)
	for i, assignment := range conflict.DoUpdates {
		if assignment.Column.Name == column && takesProposed(assignment) {
			conflict.DoUpdates[i].Value = value
		}
	}
	stmt.AddClause(conflict)
}

// proposedValue is the value that was to be inserted in a column, inside an expression.
func proposedValue(stmt *gorm.Statement, column string) clause.Expr {
	if dialectOf(stmt).DuplicateKey {
		return gorm.Expr("VALUES(?)", clause.Column{Name: column})
	}
	return gorm.Expr("?", excluded(column))
}

// excluded is how GORM names, on every engine, the value that was to be inserted.
func excluded(column string) clause.Column { return clause.Column{Table: "excluded", Name: column} }

// takesProposed reports whether an update sets a column to the value that was to be inserted in it.
func takesProposed(a clause.Assignment) bool {
	source, ok := a.Value.(clause.Column)
	return ok && source == excluded(a.Column.Name)
}

// previewValues returns the values that the insert will send. As GORM works them
// out, it also turns UpdateAll into a list of columns.
func previewValues(stmt *gorm.Statement) insertedValues {
	values := callbacks.ConvertToCreateValues(stmt)
	if conflict, _ := onConflict(stmt); conflict.UpdateAll {
		conflict.UpdateAll = false // or GORM would list the columns a second time
		stmt.AddClause(conflict)
	}
	return insertedValues(values)
}
