package gormplugin

import (
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/internal/gormkey"
)

// An upsert remembers which keys one statement assigned, because only those may
// be replaced by the stored row's. A nil *upsert remembers nothing.
type upsert struct {
	fields   []generated
	rows     gormkey.Rows
	assigned [][]any // by row and field; nil where the caller set the key
	nested   bool    // GORM is saving these rows as another row's association
}

// trackingKey names the statement, because associations inherit its settings.
type trackingKey struct{ *gorm.Statement }

func onConflict(stmt *gorm.Statement) (clause.OnConflict, bool) {
	conflict, ok := stmt.Clauses["ON CONFLICT"].Expression.(clause.OnConflict)
	return conflict, ok
}

// isUpsert reports whether the statement can succeed without inserting a row.
func isUpsert(stmt *gorm.Statement) bool {
	if stmt.Clauses["ON CONFLICT"].Expression != nil {
		return true
	}
	insert, ok := stmt.Clauses["INSERT"].Expression.(clause.Insert)
	return ok && insert.Modifier != "" && strings.Contains(strings.ToUpper(insert.Modifier), "IGNORE")
}

// mayUpsert allows for a hook that adds the clause after keys are assigned.
func mayUpsert(stmt *gorm.Statement) bool {
	s := stmt.Schema
	return s != nil && (s.BeforeCreate || s.BeforeSave || isUpsert(stmt))
}

func track(stmt *gorm.Statement, m *model, rows gormkey.Rows) *upsert {
	if !mayUpsert(stmt) {
		return nil
	}
	_, nested := stmt.Settings.Load("gorm:saved_association_map")
	u := &upsert{fields: m.generated, rows: rows, nested: nested}
	u.assigned = slices.Collect(slices.Chunk(make([]any, rows.Len*len(u.fields)), len(u.fields)))
	stmt.Settings.Store(trackingKey{stmt}, u)
	return u
}

func tracked(stmt *gorm.Statement) *upsert {
	if !mayUpsert(stmt) {
		return nil
	}
	stored, _ := stmt.Settings.Load(trackingKey{stmt})
	u, _ := stored.(*upsert)
	return u
}

// expect notes the rows in which field f is about to be assigned.
func (u *upsert) expect(f int) {
	if u == nil {
		return
	}
	for i, row := range u.assigned {
		if u.fields[f].Missing(&u.rows, i) {
			row[f] = true
		}
	}
}

// remember notes the keys that were expected.
func (u *upsert) remember() {
	if u == nil {
		return
	}
	for i, row := range u.assigned {
		for f := range row {
			if row[f] != nil {
				row[f] = plain(u.fields[f].Peek(&u.rows, i))
			}
		}
	}
}

// plain returns a value less any pointer, or nil.
func plain(v reflect.Value) any {
	if v = reflect.Indirect(v); !v.IsValid() {
		return nil
	}
	return v.Interface()
}

// spareStoredKeys stops UpdateAll from overwriting an existing row's second key,
// such as its public ID, with one that was made for a new row.
func (u *upsert) spareStoredKeys(stmt *gorm.Statement) {
	for f, field := range u.fields {
		var fresh []any
		for i, row := range u.assigned {
			if row[f] != nil && row[f] != plain(field.Peek(&u.rows, i)) {
				row[f] = nil // a hook replaced it, so it is the caller's
			}
			if row[f] != nil && !field.PrimaryKey {
				fresh = append(fresh, row[f])
			}
		}
		if len(fresh) > 0 {
			u.spare(stmt, field.DBName, fresh)
		}
	}
}

func (u *upsert) spare(stmt *gorm.Statement, name string, fresh []any) {
	conflict, ok := onConflict(stmt)
	if !ok {
		return
	}
	if conflict.UpdateAll {
		callbacks.ConvertToCreateValues(stmt) // has GORM list what "all" means
		conflict, _ = onConflict(stmt)
		conflict.UpdateAll = false
	}
	excluded := clause.Column{Table: "excluded", Name: name}
	var proposed any = excluded
	if engineOf(stmt).duplicateKey {
		proposed = gorm.Expr("VALUES(?)", clause.Column{Name: name})
	}
	stored := clause.Column{Table: clause.CurrentTable, Name: name}
	value := gorm.Expr("COALESCE(?, ?)", stored, proposed)
	if len(fresh) < u.rows.Len { // the keys that the caller set do overwrite
		value = gorm.Expr("CASE WHEN ? IN ? THEN ? ELSE ? END", proposed, fresh, value, proposed)
	}
	conflict.DoUpdates = slices.Clone(conflict.DoUpdates)
	for i, assignment := range conflict.DoUpdates {
		if source, ok := assignment.Value.(clause.Column); ok && source == excluded && assignment.Column.Name == name {
			conflict.DoUpdates[i].Value = value
		}
	}
	stmt.AddClause(conflict)
}
