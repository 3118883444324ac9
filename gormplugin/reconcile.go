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

// reconcile gives each row that met a stored row the keys of that row. It first
// asks which rows were inserted, and then looks up only the others.
func (u *upsert) reconcile(stmt *gorm.Statement) error {
	values, ok := stmt.Clauses["VALUES"].Expression.(clause.Values)
	if !ok || len(values.Values) != u.rows.Len {
		return nil
	}
	sent := insertedValues(values)
	if _, returning := stmt.Clauses["RETURNING"]; returning {
		if now, err := gormkey.RowsOf(stmt); err != nil || now.Len < u.rows.Len {
			return err // RETURNING * replaced the slice with the rows that were stored
		}
		if err := u.undoReturning(stmt, sent); err != nil {
			return err
		}
	} else if u.allInserted(stmt) {
		return nil
	}

	absent, err := u.absentRows(stmt, sent, u.doubtfulRows(stmt))
	if err == nil {
		err = u.checkSkipped(stmt, absent)
	}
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

// allInserted reports whether the count of affected rows proves that no row met
// another. Only DO NOTHING's count can: updates are counted too, and MySQL's
// count depends on the connection's settings.
func (u *upsert) allInserted(stmt *gorm.Statement) bool {
	conflict, _ := onConflict(stmt)
	return conflict.DoNothing && !dialectOf(stmt).DuplicateKey && stmt.RowsAffected == int64(u.rows.Len)
}

// undoReturning puts back the keys that were sent. GORM adds RETURNING for a
// column with a default: tag, and hands out the results by position. They land
// in the wrong structs where the upsert skipped a row.
func (u *upsert) undoReturning(stmt *gorm.Statement, sent insertedValues) error {
	for f, field := range u.fields {
		for i := range u.rows.Len {
			v, _ := sent.value(i, field.DBName)
			key := reflect.Indirect(reflect.ValueOf(v))
			if !key.IsValid() || key.Type() != field.IndirectFieldType || keyValueOf(key) == u.current(i, f) {
				continue
			}
			if err := field.Put(stmt, &u.rows, i, key); err != nil {
				return err
			}
		}
	}
	return nil
}

// lookUp finds the stored rows that the given rows met. It tries what pin found,
// then the unique keys that are declared, and then those in the catalog.
func (u *upsert) lookUp(stmt *gorm.Statement, sent insertedValues, rows []int) (map[int][]match, error) {
	matches := make(map[int][]match, len(rows))
	unmatched := slices.Clone(rows)
	keep := func(found []match, err error) error {
		for _, m := range found {
			matches[m.row] = append(matches[m.row], m)
		}
		unmatched = slices.DeleteFunc(unmatched, func(i int) bool { return len(matches[i]) > 0 })
		return err
	}

	if err := keep(find(stmt, u.pinnedSearches(stmt, unmatched), u.schemaFields(), dialectOf(stmt).LatestRead)); err != nil {
		return nil, err
	}
	if err := keep(u.findByKeys(stmt, sent, unmatched, uniqueKeys(stmt))); err != nil {
		return nil, err
	}
	if _, exclusive := conflictTarget(stmt); exclusive || len(unmatched) == 0 {
		return matches, nil
	}
	live, err := liveUniqueKeys(stmt)
	if err != nil {
		return nil, err
	}
	return matches, keep(u.findByKeys(stmt, sent, unmatched, live))
}

// findByKeys finds the stored rows that share any of the unique keys with the given rows.
func (u *upsert) findByKeys(stmt *gorm.Statement, sent insertedValues, rows []int, unique []uniqueKey) ([]match, error) {
	var matches []match
	var searches []search
	for _, key := range unique {
		open := slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return u.isFresh(i, key) })
		exact, unsure, err := u.findExact(stmt, sent, open, key)
		if err != nil {
			return nil, err
		}
		matches, searches = append(matches, exact...), append(searches, u.searchesFor(stmt, sent, unsure, []uniqueKey{key})...)
	}
	found, err := find(stmt, searches, u.schemaFields(), dialectOf(stmt).LatestRead)
	return append(matches, found...), err
}

func (u *upsert) schemaFields() []*schema.Field {
	fields := make([]*schema.Field, len(u.fields))
	for f, field := range u.fields {
		fields[f] = field.Field
	}
	return fields
}

// adopt stores in row i the keys of the one row that it met.
func (u *upsert) adopt(stmt *gorm.Statement, i int, matches []match) error {
	if byPrimary := slices.IndexFunc(matches, func(m match) bool { return m.primary }); byPrimary >= 0 {
		matches = matches[byPrimary : byPrimary+1]
	} else if f := u.primaryField(); f >= 0 && !u.assigned[i][f].exists() && u.isReferenced(stmt, i) {
		return fmt.Errorf("%w: %s was set to %v, but a row with another key holds its unique values, so associations would dangle; "+
			"leave the key zero, or load that row first", ErrConflict, u.fields[f], u.current(i, f).value)
	}
	if u.newKeyField(i) < 0 {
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
		if !u.assigned[i][f].exists() {
			continue
		}
		if err := field.Put(stmt, &u.rows, i, reflect.ValueOf(stored[f].value)); err != nil {
			return err
		}
	}
	return nil
}
