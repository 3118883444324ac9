package gormkey

import (
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// A Repair returns a condition to use instead of e, or nil if e is right.
type Repair func(e clause.Expression) clause.Expression

// RepairConditions applies a repair to each condition of WHERE and HAVING. It
// reports whether that changed any, and allocates only if so.
func RepairConditions(stmt *gorm.Statement, fix Repair) (changed bool) {
	if stmt.Schema == nil {
		return false
	}
	for _, name := range [...]string{"WHERE", "GROUP BY"} {
		whole := stmt.Clauses[name]
		if whole.Expression == nil {
			continue
		}
		if repaired := walk(whole.Expression, fix); repaired != nil {
			whole.Expression = repaired
			stmt.Clauses[name] = whole
			changed = true
		}
	}
	return changed
}

// walk is a repair that also looks inside AND, OR and NOT.
func walk(e clause.Expression, fix Repair) clause.Expression {
	switch e := e.(type) {
	case clause.Where:
		return walkGroup(e, fix)
	case clause.AndConditions:
		return walkGroup(e, fix)
	case clause.OrConditions:
		return walkGroup(e, fix)
	case clause.NotConditions:
		return walkGroup(e, fix)
	case clause.GroupBy:
		if having := walkAll(e.Having, fix); having != nil {
			return clause.GroupBy{Columns: e.Columns, Having: having}
		}
		return nil
	}
	return fix(e)
}

// GORM's groups of conditions are distinct types with the same field.
type (
	groupFields = struct{ Exprs []clause.Expression }
	group       interface {
		~groupFields
		clause.Expression
	}
)

func walkGroup[G group](g G, fix Repair) clause.Expression {
	if repaired := walkAll(groupFields(g).Exprs, fix); repaired != nil {
		return G(groupFields{repaired})
	}
	return nil
}

// walkAll returns a repaired copy of the conditions, or nil if all are right.
func walkAll(conditions []clause.Expression, fix Repair) (repaired []clause.Expression) {
	for i, condition := range conditions {
		if e := walk(condition, fix); e != nil {
			if repaired == nil {
				repaired = slices.Clone(conditions)
			}
			repaired[i] = e
		}
	}
	return repaired
}

// ColumnName returns the name of a condition's column, or "" if the column
// belongs to another table.
func ColumnName(stmt *gorm.Statement, column any) string {
	var table, name string
	switch column := column.(type) {
	case string:
		name = column
	case clause.Column:
		table, name = column.Table, column.Name
	}
	if before, after, qualified := strings.Cut(name, "."); qualified {
		table, name = before, after
	}
	switch {
	case table != "" && table != clause.CurrentTable && table != stmt.Table:
		return ""
	case name == clause.PrimaryKey:
		return inlineColumn(stmt.Schema)
	}
	return name
}

// inlineColumn returns the column that GORM compares with id in First(&m, id).
func inlineColumn(s *schema.Schema) string {
	switch {
	case s.PrioritizedPrimaryField != nil:
		return s.PrioritizedPrimaryField.DBName
	case len(s.DBNames) > 0:
		return s.DBNames[0]
	}
	return ""
}
