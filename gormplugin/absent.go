package gormplugin

import (
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// doubtfulRows returns the rows of an upsert whose keys may not be in the table,
// where that matters: the plugin made the key, or other rows will refer to it.
func (u *upsert) doubtfulRows(stmt *gorm.Statement) []int {
	// After a conflict on the primary key, that key is in the table either way.
	primaryIsStored := conflictsOnlyOnPrimaryKey(stmt)
	var rows []int
	for i := range u.rows.Len {
		f := u.newKeyField(i)
		doubtful := f >= 0 && !u.fields[f].PrimaryKey
		if !primaryIsStored {
			doubtful = f >= 0 || u.isReferenced(stmt, i)
		}
		if doubtful {
			rows = append(rows, i)
		}
	}
	return rows
}

// isReferenced reports whether GORM is about to store row i's primary key in other rows.
func (u *upsert) isReferenced(stmt *gorm.Statement, i int) bool {
	row := u.rows.Struct(i)
	if u.primaryField() < 0 || !row.IsValid() {
		return false
	}
	// GORM names no conflict columns when it saves a parent or a many-to-many child.
	if conflict, _ := onConflict(stmt); u.nested && (len(conflict.Columns) == 0 || stmt.FullSaveAssociations) {
		return true
	}
	relations := &stmt.Schema.Relationships
	return slices.ContainsFunc(slices.Concat(relations.HasOne, relations.HasMany, relations.Many2Many), func(r *schema.Relationship) bool {
		children, zero := r.Field.ValueOf(stmt.Context, row)
		if list := reflect.Indirect(reflect.ValueOf(children)); zero || list.Kind() == reflect.Slice && list.Len() == 0 {
			return false
		}
		chosen, restricted := stmt.SelectAndOmitColumns(true, false)
		saved, named := chosen[r.Name]
		return saved || !named && !restricted
	})
}

// absentRows returns those of the given rows whose keys are not in the table.
// It takes one query.
func (u *upsert) absentRows(stmt *gorm.Statement, sent insertedValues, rows []int) ([]int, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	columns := stmt.Schema.PrimaryFieldDBNames
	if u.primaryField() < 0 {
		columns = []string{u.fields[u.newKeyField(rows[0])].DBName}
	}
	found, err := find(stmt, []search{{where: sent.oneOf(rows, columns)}}, u.schemaFields(), "")
	if err != nil {
		return nil, err
	}

	type fieldKey struct {
		field int
		key   keyValue
	}
	stored := make(map[fieldKey]bool, len(found))
	for _, m := range found {
		for f, key := range m.keys {
			stored[fieldKey{f, key}] = true
		}
	}
	return slices.DeleteFunc(rows, func(i int) bool {
		f := u.newKeyField(i)
		if f < 0 {
			f = u.primaryField()
		}
		key := u.fields[f].Peek(&u.rows, i) // a map may hold anything here, such as a slice
		return key.IsValid() && key.Comparable() && stored[fieldKey{f, keyValueOf(key)}]
	}), nil
}

// oneOf returns the condition for a row with any given row's values in the given columns.
func (in insertedValues) oneOf(rows []int, names []string) []clause.Expression {
	columns := make([]clause.Column, len(names))
	for c, name := range names {
		columns[c].Name = name
	}
	condition := clause.IN{Column: columns, Values: make([]any, 0, len(rows))}
	for _, i := range rows {
		if len(names) == 1 {
			v, _ := in.value(i, names[0])
			if _, isSQL := v.(clause.Expr); !isSQL {
				condition.Values = append(condition.Values, v)
				continue
			}
		}
		tuple := make([]any, len(names))
		for c, name := range names {
			if v, ok := in.value(i, name); ok {
				tuple[c] = v
			}
		}
		condition.Values = append(condition.Values, tuple)
	}
	return []clause.Expression{condition}
}
