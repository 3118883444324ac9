package gormplugin

// A key that the plugin has just made should be in no row. If it is, a plain
// insert fails, but an upsert, with which GORM saves every association, would
// change the other row or skip its own. This file makes an upsert fail too.
// It covers integers: other keys are random, or too long to meet by chance.

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin/internal/otherrow"
	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/keytype"
)

// takenMark is in the database's error, followed by the key.
const takenMark = "keywright_key_taken_"

// newIntegers returns the primary keys that the plugin made, in order. It leaves
// out a struct that is in the statement twice, and so meets itself.
func (u *upsert) newIntegers() []int64 {
	f := u.primaryField()
	if f < 0 || !keytype.IsInteger(u.fields[f].IndirectFieldType) {
		return nil
	}
	made := make([]int64, 0, u.rows.Len)
	for _, keys := range u.assigned {
		if keys[f].exists() {
			made = append(made, numberOf(keys[f]))
		}
	}
	slices.Sort(made)
	fresh := made[:0]
	for i, end := 0, 0; i < len(made); i = end {
		for end < len(made) && made[end] == made[i] {
			end++
		}
		if end == i+1 {
			fresh = append(fresh, made[i])
		}
	}
	return fresh
}

// takenCondition returns what is true where the upsert has met a row by a new
// key, or nil if its update cannot meet one.
func (u *upsert) takenCondition(stmt *gorm.Statement) clause.Expression {
	dialect := dialectOf(stmt)
	conflict, ok := onConflict(stmt)
	if !ok || dialect.Fail == "" || conflict.DoNothing && !dialect.DuplicateKey {
		return nil
	}
	fresh := u.newIntegers()
	if len(fresh) == 0 {
		return nil
	}
	f := u.primaryField()
	column := u.fields[f].DBName
	proposed := proposedValue(stmt, column)

	// The table is named only where the engine insists, since a statement can spell it in many ways.
	taken := clause.Expr{SQL: "TRUE"}
	switch target, exclusive := conflictTarget(stmt); {
	case exclusive && !slices.Contains(target.columns, column):
		return nil // the primary key itself refuses the row
	case conflict.OnConstraint != "" && !dialect.DuplicateKey:
		taken = gorm.Expr("? = ?", clause.Column{Table: clause.CurrentTable, Name: column}, proposed)
	case dialect.DuplicateKey || !exclusive && !conflict.UpdateAll: // for UpdateAll, GORM names the primary key
		taken = gorm.Expr("? = ?", clause.Column{Name: column}, proposed)
	}
	if len(fresh) == u.rows.Len {
		return taken
	}

	// A range, because a list of the new keys could pass the server's limit on parameters.
	first, last := fresh[0], fresh[len(fresh)-1]
	taken = gorm.Expr("? AND ? BETWEEN ? AND ?", taken, proposed, first, last)
	var others []int64
	for i := range u.rows.Len {
		key := numberOf(u.current(i, f))
		if _, isFresh := slices.BinarySearch(fresh, key); !isFresh && first < key && key < last {
			others = append(others, key)
		}
	}
	if others != nil {
		taken = gorm.Expr("? AND ? NOT IN ?", taken, proposed, others)
	}
	return taken
}

// failOnTakenKeys makes an upsert's update fail where it met a row by a new key. It
// acts as the SQL is written, and so leaves nothing in a statement that is used again.
func failOnTakenKeys(db *gorm.DB) {
	build := db.ClauseBuilders["ON CONFLICT"]
	if build == nil {
		build = clause.Clause.Build
	}
	db.ClauseBuilders["ON CONFLICT"] = func(c clause.Clause, builder clause.Builder) {
		if stmt, ok := builder.(*gorm.Statement); ok {
			if u := tracked(stmt); u != nil && (u.taken != nil || u.otherRow != nil) {
				c.Expression = u.guardedConflict(stmt)
			}
		}
		build(c, builder)
	}
}

func (u *upsert) guardedConflict(stmt *gorm.Statement) clause.OnConflict {
	conflict, _ := onConflict(stmt)
	if len(conflict.DoUpdates) > 0 {
		conflict.DoUpdates = slices.Concat(u.otherRow, conflict.DoUpdates)
	}
	if u.taken == nil {
		return conflict
	}
	dialect, key := dialectOf(stmt), clause.Column{Name: u.fields[u.primaryField()].DBName}
	unlessTaken := func(column clause.Column, otherwise any) clause.Expr {
		return gorm.Expr("CASE WHEN ? THEN "+fmt.Sprintf(dialect.Fail, takenMark)+" ELSE ? END", u.taken, column, otherwise)
	}
	switch {
	case dialect.DuplicateKey: // it has no WHERE, and DO NOTHING is an update too
		if conflict.DoNothing && len(conflict.DoUpdates) == 0 {
			conflict.DoNothing = false
			stmt.AddClause(conflict) // as the driver does, so that GORM expects RETURNING to yield every row
		}
		conflict.DoUpdates = slices.Concat(clause.Set{{Column: key, Value: unlessTaken(key, key)}}, conflict.DoUpdates)
	case conflict.DoNothing: // UpdateAll found no column
	case len(conflict.Where.Exprs) == 0:
		conflict.Where.Exprs = []clause.Expression{unlessTaken(excluded(key.Name), gorm.Expr("TRUE"))}
	default:
		own := struct{ clause.Expression }{conflict.Where} // which GORM writes without the word WHERE
		conflict.Where.Exprs = []clause.Expression{unlessTaken(excluded(key.Name), own)}
	}
	return conflict
}

// skipsRows reports whether the statement is an upsert with no update that could fail.
func skipsRows(stmt *gorm.Statement) bool {
	if conflict, ok := onConflict(stmt); ok {
		return conflict.DoNothing && !dialectOf(stmt).DuplicateKey
	}
	return isUpsert(stmt)
}

// checkMixed looks for the new keys before an upsert that skips rows, if it has other
// keys too. Those rows add to the count by which checkSkipped would notice.
func (u *upsert) checkMixed(stmt *gorm.Statement) error {
	e := engine.Named(stmt.Name())
	if stmt.DryRun || !skipsRows(stmt) || e == nil || u.counted.limit != 0 || target.IsMock(stmt.DB) {
		return nil
	}
	if fresh := len(u.newIntegers()); fresh == 0 || fresh == u.rows.Len {
		return nil
	}
	if _, err := u.begin(stmt); err != nil { // on MySQL, its snapshot hides a row that arrives after the look
		return err
	}
	f := u.primaryField()
	switch e {
	case engine.SQLite: // a transaction that has read does not wait for the write lock
		if err := e.HoldTable(stmt.Context, target.Conn(stmt), target.Table(stmt), u.fields[f].DBName); err != nil {
			return err
		}
	case engine.Postgres: // a role may be allowed only to insert
		if may, err := e.MayRead(stmt.Context, target.Conn(stmt), target.Table(stmt)); !may {
			return err
		}
	}
	sent := previewValues(stmt)
	if len(sent.Values) != u.rows.Len {
		return nil
	}
	var rows []int
	for i, keys := range u.assigned {
		if keys[f].exists() {
			rows = append(rows, i)
		}
	}
	found, err := find(stmt, []search{{where: sent.oneOf(rows, stmt.Schema.PrimaryFieldDBNames)}}, nil, "")
	if len(found) > 0 {
		return takenError(stmt)
	}
	return err
}

// checkSkipped runs after an upsert that skips rows. That cannot have inserted
// fewer rows than have their new keys in the table.
func (u *upsert) checkSkipped(stmt *gorm.Statement, absent []int) error {
	if !skipsRows(stmt) {
		return nil
	}
	dialect := dialectOf(stmt)
	present := len(u.newIntegers())
	for _, i := range absent {
		if present > 0 && u.assigned[i][u.primaryField()].exists() {
			present--
		}
	}
	if int64(present) <= stmt.RowsAffected {
		return nil
	}
	if dialect.Diverts != "" {
		var diverts bool
		table := engine.Named(stmt.Name()).QuoteName(target.Table(stmt))
		if err := query(stmt, gorm.Expr(dialect.Diverts, table), func(rows *sql.Rows) error { return rows.Scan(&diverts) }); err != nil || diverts {
			return err
		}
	}
	return takenError(stmt)
}

func takenError(stmt *gorm.Statement) error {
	return fmt.Errorf("%w: a key that was just made for %s is in the table already; "+
		"give all its writers keys from one registry, and let none use its counter", ErrConflict, stmt.Schema.Name)
}

// explainTaken names the cause of an error from failOnTakenKeys.
func explainTaken(db *gorm.DB) {
	switch {
	case db.Error == nil:
	case strings.Contains(db.Error.Error(), takenMark):
		db.Error = fmt.Errorf("%w (%w)", takenError(db.Statement), db.Error)
	case strings.Contains(db.Error.Error(), otherrow.Mark):
		db.Error = fmt.Errorf("%w: a row of %s with another key holds one of the unique values, and would have been changed; "+
			"to update that row, load it first, or use Create with clause.OnConflict (%w)", ErrConflict, db.Statement.Schema.Name, db.Error)
	}
}
