package gormplugin

import (
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/internal/gormkey"
)

// reconcile gives each row that met an existing one that row's keys. It asks
// which keys were stored, and looks up only the others by their unique columns.
func (u *upsert) reconcile(stmt *gorm.Statement) error {
	values, ok := stmt.Clauses["VALUES"].Expression.(clause.Values)
	if !ok || len(values.Values) != u.rows.Len {
		return nil
	}
	sent := inserted(values)
	_, returning := stmt.Clauses["RETURNING"]
	if returning {
		if now, err := gormkey.RowsOf(stmt); err != nil || now.Len < u.rows.Len {
			return err // RETURNING * replaced the slice with the rows that were stored
		}
		if err := u.restore(stmt, sent); err != nil {
			return err
		}
	}
	if conflict, _ := onConflict(stmt); conflict.DoNothing && !returning && !engineOf(stmt).duplicateKey && stmt.RowsAffected == int64(u.rows.Len) {
		return nil // all were inserted; in any other case the count can mislead
	}

	// Only a conflict on other columns can keep a primary key out of the table.
	primaryIsStored := conflictsOnlyOnPrimaryKey(stmt)
	var doubtful []int
	for i := range u.rows.Len {
		f := u.witness(i)
		if f >= 0 && (!primaryIsStored || !u.fields[f].PrimaryKey) || !primaryIsStored && u.isReferenced(stmt, i) {
			doubtful = append(doubtful, i)
		}
	}
	absent, err := u.absent(stmt, sent, doubtful)
	if err != nil || len(absent) == 0 {
		return err
	}
	matches, err := u.lookUp(stmt, sent, absent)
	if err != nil {
		return err
	}
	for _, i := range absent {
		if err := u.adopt(stmt, i, matches[i]); err != nil {
			return err
		}
	}
	return nil
}

// restore undoes RETURNING, which GORM adds for a column with a default: tag.
// It hands out keys by position, so they shift where a row is skipped.
func (u *upsert) restore(stmt *gorm.Statement, sent inserted) error {
	for _, field := range u.fields {
		for i := range u.rows.Len {
			v, _ := sent.value(i, field.DBName)
			key := reflect.Indirect(reflect.ValueOf(v))
			if !key.IsValid() || key.Type() != field.IndirectFieldType {
				continue
			}
			if key.Interface() != plain(field.Peek(&u.rows, i)) {
				if err := field.Put(stmt, &u.rows, i, key); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// witness returns a field that was assigned in row i, by preference a primary
// key, or -1. Its value is new, so it is in the table only if the row went in.
func (u *upsert) witness(i int) int {
	found := -1
	for f, key := range u.assigned[i] {
		if key != nil && (found < 0 || u.fields[f].PrimaryKey) {
			found = f
		}
	}
	return found
}

// primary returns a generated field that is in the primary key, or -1.
func (u *upsert) primary() int {
	return slices.IndexFunc(u.fields, func(g generated) bool { return g.PrimaryKey })
}

// isReferenced reports whether GORM is about to store row i's primary key in other rows.
func (u *upsert) isReferenced(stmt *gorm.Statement, i int) bool {
	row := u.rows.Struct(i)
	if u.primary() < 0 || !row.IsValid() {
		return false
	}
	// GORM names no columns when it saves a parent or a many-to-many child.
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

// adopt stores in row i the keys of the one row that it conflicted with.
func (u *upsert) adopt(stmt *gorm.Statement, i int, matches []match) error {
	if byPrimary := slices.IndexFunc(matches, func(m match) bool { return m.primary }); byPrimary >= 0 {
		matches = matches[byPrimary : byPrimary+1]
	} else if f := u.primary(); f >= 0 && u.assigned[i][f] == nil && u.isReferenced(stmt, i) {
		return fmt.Errorf("%w: %s was set to %v, but a row with another key holds its unique values, so associations would dangle; "+
			"leave the key zero, or load that row first", ErrConflict, u.fields[f], plain(u.fields[f].Peek(&u.rows, i)))
	}
	if u.witness(i) < 0 {
		return nil
	}
	if len(matches) == 0 {
		return fmt.Errorf("%w: row %d of %s was not inserted, and no unique index on its plain columns finds the row that it met; "+
			"look that row up first, or set the key yourself", ErrConflict, i, stmt.Schema.Name)
	}
	stored := matches[0].keys
	if slices.ContainsFunc(matches, func(m match) bool { return !slices.Equal(m.keys, stored) }) {
		return fmt.Errorf("%w: row %d of %s has the unique values of several rows; load the one that you mean, and update it", ErrConflict, i, stmt.Schema.Name)
	}
	for f, field := range u.fields {
		if u.assigned[i][f] != nil {
			if err := field.Put(stmt, &u.rows, i, reflect.ValueOf(stored[f])); err != nil {
				return err
			}
		}
	}
	return nil
}
