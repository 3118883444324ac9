package gormplugin

import (
	"database/sql"
	"errors"
	"reflect"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/internal/engine"
)

// drawKeys wraps GORM's insert where the server gives the counter's keys.
func drawKeys(db *gorm.DB) error {
	if e := engine.Named(db.Name()); e == nil || e.Following == nil || e.Following.Draw == "" {
		return nil
	}
	insert := db.Callback().Create().Get("gorm:create")
	return db.Callback().Create().Replace("gorm:create", func(db *gorm.DB) {
		if u := tracked(db.Statement); u != nil && u.counted.draws && db.Error == nil {
			u.insertCounted(db, insert)
		} else {
			insert(db)
		}
	})
}

// insertCounted runs GORM's insert. The server tells only a statement's first key.
// The others follow from it if each row takes one, and otherwise rows go one by one.
func (u *upsert) insertCounted(db *gorm.DB, insert func(*gorm.DB)) {
	stmt, f := db.Statement, u.counted.field
	sent := previewValues(stmt)
	at := sent.index(u.fields[f].DBName)
	if at < 0 { // a hook left the key out
		insert(db)
		return
	}
	isSet := func(keys rowKeys) bool { return !keys[f].exists() }
	if u.rows.Len == 1 || !isUpsert(stmt) && !slices.ContainsFunc(u.assigned, isSet) {
		u.insertRows(db, insert, 0, u.rows.Len)
	} else {
		u.insertEach(db, insert)
	}
	for i, values := range sent.Values {
		values[at] = u.current(i, f).value
	}
	stmt.AddClause(clause.Values(sent)) // for reconcile
}

// insertEach inserts all the rows or none, with a statement for each.
func (u *upsert) insertEach(db *gorm.DB, insert func(*gorm.DB)) {
	const savepoint = "keywright_rows"
	stmt, undo := db.Statement, db.Session(&gorm.Session{NewDB: true})
	if db.AddError(undo.SavePoint(savepoint).Error) != nil {
		return
	}
	dest, value, affected := stmt.Dest, stmt.ReflectValue, int64(0)
	for i := 0; i < u.rows.Len && db.Error == nil; i++ {
		began := time.Now()
		stmt.Dest = u.rows.Row(i)
		stmt.ReflectValue = reflect.Indirect(reflect.ValueOf(stmt.Dest))
		db.RowsAffected = 0
		u.insertRows(db, insert, i, i+1)
		affected += db.RowsAffected
		stmt.Logger.Trace(stmt.Context, began, func() (string, int64) { return explain(stmt), db.RowsAffected }, db.Error)
		stmt.SQL.Reset()
		stmt.Vars = nil
	}
	if db.Error != nil {
		affected = 0
		undo.RollbackTo(savepoint) // it fails if the whole transaction was undone
	}
	stmt.Dest, stmt.ReflectValue, db.RowsAffected = dest, value, affected
	if stmt.Result != nil {
		stmt.Result.RowsAffected = affected
	}
}

// insertRows sends the statement's rows, which are those from first up to end.
// A row that an upsert does not insert keeps its Snowflake, by which reconcile
// sees that it is absent.
func (u *upsert) insertRows(db *gorm.DB, insert func(*gorm.DB), first, end int) {
	stmt, f := db.Statement, u.counted.field
	if key := u.assigned[first][f]; !key.exists() || key != u.current(first, f) { // the caller set it, or the struct is an earlier row too
		insert(db)
		return
	}
	counter := engine.Named(stmt.Name()).Following
	stmt.Clauses["VALUES"] = clause.Clause{Builder: func(c clause.Clause, builder clause.Builder) {
		values, _ := c.Expression.(clause.Values)
		at := insertedValues(values).index(u.fields[f].DBName)
		for _, row := range values.Values {
			row[at] = gorm.Expr(counter.Draw)
		}
		values.Build(builder)
	}}
	insert(db)
	delete(stmt.Clauses, "VALUES")
	if db.Error != nil {
		return
	}
	var key, step int64
	err := query(stmt, gorm.Expr(counter.Drawn), func(rows *sql.Rows) error { return rows.Scan(&key, &step) })
	switch {
	case err == nil && key != 0:
		err = u.putCounted(stmt, first, end, key, step)
	case err == nil && !isUpsert(stmt):
		err = errors.New("the table's counter gave no key, as when a trigger sets it; tag the field keywright:\"-\"")
	}
	_ = db.AddError(err)
}
