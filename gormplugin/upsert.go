package gormplugin

// An upsert may keep an existing row, and leave unused the key that the plugin
// made for a new one. The struct must then get the stored row's key:
//
//  1. When keys are assigned, track notes which ones are new (this file).
//  2. Before the insert, spareStoredKeys keeps new keys from overwriting stored
//     ones (spare.go), and pin finds rows that the update will hide (pin.go).
//  3. After it, reconcile finds the rows that were not inserted, and gives each
//     the keys of the row that it met (reconcile.go, lookup.go).

import (
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin/internal/otherrow"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/gormkey"
)

// A keyValue is the value of a key field of any type. It can be compared with
// ==. The zero keyValue means none, or NULL.
type keyValue struct{ value any }

// keyValueOf follows any pointer.
func keyValueOf(v reflect.Value) keyValue {
	if v = reflect.Indirect(v); !v.IsValid() {
		return keyValue{}
	}
	return keyValue{v.Interface()}
}

func (k keyValue) exists() bool { return k.value != nil }

// rowKeys has one value for each of some fields, in their order.
type rowKeys []keyValue

// An upsert is what the plugin remembers of one statement.
type upsert struct {
	fields []generated
	rows   gormkey.Rows
	nested bool // GORM is saving these rows as another row's association

	// assigned has the keys that the plugin made for each row, and none where the
	// caller set the key. Only these may be replaced by a stored row's.
	assigned []rowKeys
	// pinned has the stored rows that each row was about to meet; see pin.
	pinned map[int][]match
	// outer is the statement's own connection, while begin has it in a transaction.
	outer gorm.ConnPool
	// taken is the condition on which the update fails, or nil; see taken.go.
	taken clause.Expression
	// otherRow goes before the update's assignments, and fails it on a row with another key.
	otherRow clause.Set
	// counted is set for any insert, upsert or not, that uses the table's counter.
	counted counted
}

// trackingKey names the statement, because associations inherit its settings.
type trackingKey struct{ *gorm.Statement }

// inFlight counts the statements that are being tracked. While there are none,
// a create need not look for its own record.
var inFlight atomic.Int64

func dialectOf(stmt *gorm.Statement) engine.Upserts { return engine.UpsertsOf(stmt.Name()) }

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

// mayUpsert is also true of a model with a hook, which can add ON CONFLICT
// after the keys are assigned.
func mayUpsert(stmt *gorm.Statement) bool {
	s := stmt.Schema
	return s != nil && (s.BeforeCreate || s.BeforeSave || isUpsert(stmt))
}

// track starts to remember a statement. It returns nil for a plain insert that uses no counter.
func track(stmt *gorm.Statement, m *model, rows gormkey.Rows, counter counted) *upsert {
	if !mayUpsert(stmt) && counter.limit == 0 {
		return nil
	}
	_, nested := stmt.Settings.Load("gorm:saved_association_map")
	u := &upsert{fields: m.generated, rows: rows, nested: nested, counted: counter}
	u.assigned = slices.Collect(slices.Chunk(make(rowKeys, rows.Len*len(u.fields)), len(u.fields)))
	stmt.Settings.Store(trackingKey{stmt}, u)
	inFlight.Add(1)
	return u
}

// tracked returns what track returned for the statement.
func tracked(stmt *gorm.Statement) *upsert {
	if inFlight.Load() == 0 {
		return nil
	}
	stored, _ := stmt.Settings.Load(trackingKey{stmt})
	u, _ := stored.(*upsert)
	return u
}

func forget(stmt *gorm.Statement) {
	stmt.Settings.Delete(trackingKey{stmt})
	inFlight.Add(-1)
}

// fill assigns field f in the rows that lack it, and remembers those keys.
func (u *upsert) fill(stmt *gorm.Statement, f int) error {
	field := u.fields[f]
	var missing []int
	for i := range u.rows.Len {
		if field.Missing(&u.rows, i) {
			missing = append(missing, i)
		}
	}
	if err := field.source.fill(stmt, field.Column, u.rows); err != nil {
		return err
	}
	for _, i := range missing {
		u.assigned[i][f] = u.current(i, f)
	}
	return nil
}

// current returns what row i now holds in field f.
func (u *upsert) current(i, f int) keyValue { return keyValueOf(u.fields[f].Peek(&u.rows, i)) }

// prepare runs after the hooks, just before the insert.
func (u *upsert) prepare(stmt *gorm.Statement) error {
	for i, keys := range u.assigned {
		for f, key := range keys {
			if key.exists() && key != u.current(i, f) {
				keys[f] = keyValue{} // a hook replaced it, so it is the caller's
			}
		}
	}
	conflict, _ := onConflict(stmt) // while it is as GORM wrote it
	u.otherRow = otherrow.Guard(stmt, conflict, u.nested)
	err := u.pin(stmt)
	if err == nil {
		err = u.checkMixed(stmt)
	}
	u.spareStoredKeys(stmt)
	u.taken = u.takenCondition(stmt)
	return err
}

// newKeyField returns a field that the plugin assigned in row i, by preference
// part of the primary key, or -1. That field's value is new, so it is in the
// table only if the row was inserted.
func (u *upsert) newKeyField(i int) int {
	found := -1
	for f, key := range u.assigned[i] {
		if key.exists() && (found < 0 || u.fields[f].PrimaryKey) {
			found = f
		}
	}
	return found
}

// primaryField returns a generated field that is in the primary key, or -1.
func (u *upsert) primaryField() int {
	return slices.IndexFunc(u.fields, func(g generated) bool { return g.PrimaryKey })
}
