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

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/keytype"
)

// takenMark is in the database's error, followed by the key.
const takenMark = "keywright_key_taken_"

// newIntegers returns the primary key's column, and the keys that the plugin made
// for it. It leaves out a struct that is in the statement twice, and so meets itself.
func (u *upsert) newIntegers() (column string, fresh []any) {
	f := u.primaryField()
	if f < 0 || !keytype.IsInteger(u.fields[f].IndirectFieldType) {
		return "", nil
	}
	times := make(map[keyValue]int, u.rows.Len)
	for _, keys := range u.assigned {
		times[keys[f]]++
	}
	for _, keys := range u.assigned {
		if keys[f].exists() && times[keys[f]] == 1 {
			fresh = append(fresh, keys[f].value)
		}
	}
	return u.fields[f].DBName, fresh
}

// failOnTakenKeys makes an upsert's update fail where it met a row by a new key.
func (u *upsert) failOnTakenKeys(stmt *gorm.Statement) {
	dialect := dialectOf(stmt)
	conflict, ok := onConflict(stmt)
	if !ok || dialect.Fail == "" {
		return
	}
	column, fresh := u.newIntegers()
	if len(fresh) == 0 {
		return
	}
	if conflict.UpdateAll && !dialect.DuplicateKey { // it may turn out to be DO NOTHING
		previewValues(stmt)
		conflict, _ = onConflict(stmt)
	}
	stored := clause.Column{Table: clause.CurrentTable, Name: column}
	taken := gorm.Expr("? = ?", stored, proposedValue(stmt, column))
	if len(fresh) < u.rows.Len {
		taken = gorm.Expr("? AND ? IN ?", taken, stored, fresh)
	}
	unlessTaken := func(otherwise any) clause.Expr {
		return gorm.Expr("CASE WHEN ? THEN "+fmt.Sprintf(dialect.Fail, takenMark)+" ELSE ? END", taken, stored, otherwise)
	}
	switch {
	case dialect.DuplicateKey: // it has no WHERE, and DO NOTHING is an update too
		conflict.DoNothing = false
		conflict.DoUpdates = slices.Concat(clause.Set{{Column: clause.Column{Name: column}, Value: unlessTaken(stored)}}, conflict.DoUpdates)
	case conflict.DoNothing:
		return
	case len(conflict.Where.Exprs) == 0:
		conflict.Where.Exprs = []clause.Expression{unlessTaken(gorm.Expr("TRUE"))}
	default:
		conflict.Where.Exprs = []clause.Expression{unlessTaken(clause.And(conflict.Where.Exprs...))}
	}
	stmt.AddClause(conflict)
}

// checkSkipped is for an upsert that skips rows, and so has no update that could
// fail. It cannot have inserted fewer rows than have their new keys in the table.
func (u *upsert) checkSkipped(stmt *gorm.Statement, absent []int) error {
	dialect := dialectOf(stmt)
	if conflict, ok := onConflict(stmt); ok && (dialect.DuplicateKey || !conflict.DoNothing) {
		return nil
	}
	_, fresh := u.newIntegers()
	present := len(fresh)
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
		table := engine.Named(stmt.Name()).QuoteName(tableOf(stmt))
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
	if db.Error != nil && strings.Contains(db.Error.Error(), takenMark) {
		db.Error = fmt.Errorf("%w (%w)", takenError(db.Statement), db.Error)
	}
}
