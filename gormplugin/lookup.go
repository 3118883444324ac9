package gormplugin

import (
	"database/sql"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// insertedValues is what a statement sent, after hooks, defaults, Select and Omit.
type insertedValues clause.Values

// index returns a column's position, or -1.
func (in insertedValues) index(column string) int {
	return slices.IndexFunc(in.Columns, func(c clause.Column) bool { return c.Name == column })
}

// value returns what row i sent for a column, and false if the database chose it.
func (in insertedValues) value(i int, column string) (any, bool) {
	at := in.index(column)
	if at < 0 {
		return nil, false
	}
	v := in.Values[i][at]
	e, isSQL := v.(clause.Expr)
	return v, !isSQL || e.SQL != "DEFAULT" && e.SQL != "NULL"
}

// equalTo returns the conditions for a row with row i's values in the given columns.
func (in insertedValues) equalTo(i int, columns []string) ([]clause.Expression, bool) {
	conditions := make([]clause.Expression, len(columns))
	for c, column := range columns {
		v, ok := in.value(i, column)
		if !ok {
			return nil, false
		}
		conditions[c] = equals(column, v)
	}
	return conditions, true
}

// equalTo returns the conditions for a row with the given keys in the given fields.
func equalTo(fields []*schema.Field, keys rowKeys) []clause.Expression {
	conditions := make([]clause.Expression, len(fields))
	for f, field := range fields {
		conditions[f] = equals(field.DBName, keys[f].value)
	}
	return conditions
}

// equals is never true of NULL, as a unique index has it. A clause.Eq would say IS NULL.
func equals(column string, value any) clause.Expression {
	return gorm.Expr("? = ?", clause.Column{Name: column}, value)
}

// A search is for the stored rows that share a unique key with a row of the statement.
type search struct {
	row     int
	primary bool // that key is the primary key
	where   []clause.Expression
}

// A match is a stored row that a search found.
type match struct {
	search
	keys rowKeys
}

func byRow(matches []match) map[int][]match {
	rows := make(map[int][]match, len(matches))
	for _, m := range matches {
		rows[m.row] = append(rows[m.row], m)
	}
	return rows
}

// searchesFor returns a search for each row, and each key on which it can conflict.
func (u *upsert) searchesFor(stmt *gorm.Statement, sent insertedValues, rows []int, unique []uniqueKey) []search {
	var searches []search
	for _, i := range rows {
		for _, key := range unique {
			if conditions, known := sent.equalTo(i, key.columns); known && !u.isFresh(i, key) {
				searches = append(searches, search{i, key.isPrimary(stmt.Schema), append(conditions, key.where...)})
			}
		}
	}
	return searches
}

// isFresh reports whether row i cannot conflict on a key, because part of that key is new.
func (u *upsert) isFresh(i int, key uniqueKey) bool {
	for f, field := range u.fields {
		if u.assigned[i][f].exists() && slices.Contains(key.columns, field.DBName) {
			return true
		}
	}
	return false
}

// find runs the searches, and reads the given fields of the rows that they find.
// The server does the comparing, so that the columns' collations apply. Each
// SELECT is wrapped in read, which is empty or comes from [dialectOf].
func find(stmt *gorm.Statement, searches []search, fields []*schema.Field, read string) ([]match, error) {
	const perQuery = 500 // SQLite's limit on a compound SELECT
	var matches []match
	for batch := range slices.Chunk(searches, perQuery) {
		selects := make([]any, len(batch))
		for n, s := range batch {
			selects[n] = selectNumbered(n, fields, s.where)
			if read != "" {
				selects[n] = gorm.Expr(read, selects[n])
			}
		}
		union := gorm.Expr("?"+strings.Repeat(" UNION ALL ?", len(selects)-1), selects...)
		scan := numberedScanner(fields)
		err := query(stmt, union, func(rows *sql.Rows) error {
			n, keys, err := scan(rows)
			matches = append(matches, match{batch[n], keys})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// selectNumbered returns a SELECT of the fields, led by a number that tells its
// rows from the others in a UNION.
func selectNumbered(n int, fields []*schema.Field, where []clause.Expression) clause.Expression {
	vars := make([]any, 0, len(fields)+2)
	for _, field := range fields {
		vars = append(vars, clause.Column{Name: field.DBName})
	}
	vars = append(vars, clause.Table{Name: clause.CurrentTable}, clause.And(where...))
	return gorm.Expr("SELECT "+strconv.Itoa(n)+strings.Repeat(", ?", len(fields))+" FROM ? WHERE ?", vars...)
}

// numberedScanner returns a function that reads a row of [selectNumbered].
func numberedScanner(fields []*schema.Field) func(*sql.Rows) (int, rowKeys, error) {
	var n int
	targets := []any{&n}
	for _, field := range fields {
		nullable := reflect.PointerTo(field.IndirectFieldType)
		targets = append(targets, reflect.New(nullable).Interface())
	}
	return func(rows *sql.Rows) (int, rowKeys, error) {
		err := rows.Scan(targets...)
		keys := make(rowKeys, len(fields))
		for f := range keys {
			keys[f] = keyValueOf(reflect.ValueOf(targets[f+1]).Elem())
		}
		return n, keys, err
	}
}
