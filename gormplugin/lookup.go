package gormplugin

import (
	"database/sql"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// inserted is what a statement sent, after hooks, defaults, Select and Omit.
type inserted clause.Values

// value returns what row i sent for a column, and false if the database chose it.
func (in inserted) value(i int, column string) (any, bool) {
	at := slices.IndexFunc(in.Columns, func(c clause.Column) bool { return c.Name == column })
	if at < 0 {
		return nil, false
	}
	v := in.Values[i][at]
	e, isSQL := v.(clause.Expr)
	return v, !isSQL || e.SQL != "DEFAULT" && e.SQL != "NULL"
}

// equalTo returns the conditions for a row with row i's values in the given columns.
func (in inserted) equalTo(i int, columns []string) ([]clause.Expression, bool) {
	conditions := make([]clause.Expression, len(columns))
	for c, column := range columns {
		v, ok := in.value(i, column)
		if !ok {
			return nil, false
		}
		conditions[c] = gorm.Expr("? = ?", clause.Column{Name: column}, v) // not Eq: NULLs never conflict
	}
	return conditions, true
}

// absent returns those of the given rows that may not be in the table.
func (u *upsert) absent(stmt *gorm.Statement, sent inserted, rows []int) ([]int, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	columns := stmt.Schema.PrimaryFieldDBNames
	if u.primary() < 0 {
		columns = []string{u.fields[u.witness(rows[0])].DBName}
	}
	in := clause.IN{Column: toColumns(columns)}
	for _, i := range rows {
		tuple := make([]any, len(columns))
		for c, column := range columns {
			if v, ok := sent.value(i, column); ok {
				tuple[c] = v
			}
		}
		in.Values = append(in.Values, tuple)
	}
	stored := make([]map[any]bool, len(u.fields))
	for f := range stored {
		stored[f] = make(map[any]bool, len(rows))
	}
	err := u.readKeys(stmt, []any{u.selectKeys(0, []clause.Expression{in})}, func(_ int, keys []any) {
		for f, key := range keys {
			stored[f][key] = true
		}
	})
	return slices.DeleteFunc(rows, func(i int) bool {
		f := u.witness(i)
		if f < 0 {
			f = u.primary()
		}
		key := u.fields[f].Peek(&u.rows, i)
		return key.IsValid() && key.Comparable() && stored[f][key.Interface()]
	}), err
}

// A match is a stored row that shares a unique key with a row of the statement.
type match struct {
	keys    []any // by field
	primary bool  // it is the primary key that they share
}

// lookUp finds the matches of the given rows, by the unique keys that are
// declared, and failing those by the table's own.
func (u *upsert) lookUp(stmt *gorm.Statement, sent inserted, rows []int) (map[int][]match, error) {
	matches := make(map[int][]match, len(rows))
	if err := u.match(stmt, sent, rows, uniqueKeys(stmt), matches); err != nil {
		return nil, err
	}
	unmatched := slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return len(matches[i]) > 0 })
	if _, binding := target(stmt); binding || len(unmatched) == 0 {
		return matches, nil
	}
	live, err := liveUniqueKeys(stmt)
	if err != nil {
		return nil, err
	}
	return matches, u.match(stmt, sent, unmatched, live, matches)
}

// match has the server do the comparing, so that the columns' collations apply.
func (u *upsert) match(stmt *gorm.Statement, sent inserted, rows []int, unique []uniqueKey, matches map[int][]match) error {
	var selects []any
	for _, i := range rows {
		for k, key := range unique {
			conditions, known := sent.equalTo(i, key.columns)
			if !known || u.isFresh(i, key) {
				continue
			}
			one := u.selectKeys(i*len(unique)+k, append(conditions, key.where...))
			if wrap := engineOf(stmt).freshRead; wrap != "" {
				one = gorm.Expr(wrap, one)
			}
			selects = append(selects, one)
		}
	}
	const perQuery = 500 // SQLite's limit on a compound SELECT
	for chunk := range slices.Chunk(selects, perQuery) {
		err := u.readKeys(stmt, chunk, func(label int, keys []any) {
			i, key := label/len(unique), unique[label%len(unique)]
			matches[i] = append(matches[i], match{keys, key.isPrimary(stmt.Schema)})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// isFresh reports whether row i cannot have conflicted on a key, because part of it is new.
func (u *upsert) isFresh(i int, key uniqueKey) bool {
	for f, field := range u.fields {
		if u.assigned[i][f] != nil && slices.Contains(key.columns, field.DBName) {
			return true
		}
	}
	return false
}

// selectKeys returns a SELECT of a label and the generated columns.
func (u *upsert) selectKeys(label int, conditions []clause.Expression) clause.Expression {
	vars := make([]any, 0, len(u.fields)+2)
	for _, field := range u.fields {
		vars = append(vars, clause.Column{Name: field.DBName})
	}
	vars = append(vars, clause.Table{Name: clause.CurrentTable}, clause.And(conditions...))
	return gorm.Expr("SELECT "+strconv.Itoa(label)+strings.Repeat(", ?", len(u.fields))+" FROM ? WHERE ?", vars...)
}

// readKeys runs the union of some results of selectKeys.
func (u *upsert) readKeys(stmt *gorm.Statement, selects []any, each func(label int, keys []any)) error {
	var label int
	targets := []any{&label}
	for _, field := range u.fields {
		targets = append(targets, reflect.New(reflect.PointerTo(field.IndirectFieldType)).Interface())
	}
	union := gorm.Expr("?"+strings.Repeat(" UNION ALL ?", len(selects)-1), selects...)
	return query(stmt, union, func(rows *sql.Rows) error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		keys := make([]any, len(u.fields))
		for f := range keys {
			keys[f] = plain(reflect.ValueOf(targets[1+f]).Elem())
		}
		each(label, keys)
		return nil
	})
}

func toColumns(names []string) []clause.Column {
	columns := make([]clause.Column, len(names))
	for i, name := range names {
		columns[i].Name = name
	}
	return columns
}
