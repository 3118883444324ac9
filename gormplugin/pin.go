package gormplugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// pin handles an upsert that changes the columns on which it conflicts, as in
// "ON CONFLICT (name) DO UPDATE SET name = 'old'". Afterwards the name no longer
// finds the row. So pin finds it beforehand, and notes its primary key.
//
// The row stays locked until the commit. Otherwise another row could take the
// name in between, and be the one that the upsert meets.
func (u *upsert) pin(stmt *gorm.Statement) error {
	if stmt.DryRun || !rewritesUniqueKey(stmt) {
		return nil
	}
	rows := make([]int, u.rows.Len)
	for i := range rows {
		rows[i] = i
	}
	if !slices.ContainsFunc(rows, func(i int) bool { return u.newKeyField(i) >= 0 }) {
		return nil // the caller set every key
	}
	sent := previewValues(stmt)
	if len(sent.Values) != u.rows.Len {
		return nil
	}
	if open, err := u.begin(stmt); !open {
		return err
	}

	// First without a lock. On MySQL a locking read that finds no row locks the
	// gap, and two such upserts of new rows would deadlock.
	primary := stmt.Schema.PrimaryFields
	searches := u.searchesFor(stmt, sent, rows, uniqueKeys(stmt))
	seen, err := find(stmt, searches, primary, "")
	if err != nil {
		return err
	}
	searches = searches[:0]
	for _, m := range seen {
		m.where = append(slices.Clip(m.where), equalTo(primary, m.keys)...)
		searches = append(searches, m.search)
	}
	locked, err := find(stmt, searches, primary, dialectOf(stmt).LockingRead)
	u.pinned = byRow(locked)
	return err
}

// rewritesUniqueKey reports whether the upsert may leave a row that its unique
// values no longer find, but that its primary key still does.
func rewritesUniqueKey(stmt *gorm.Statement) bool {
	conflict, _ := onConflict(stmt)
	var rewritten []string
	for _, assignment := range conflict.DoUpdates {
		if !takesProposed(assignment) {
			rewritten = append(rewritten, assignment.Column.Name)
		}
	}
	if len(rewritten) == 0 || len(stmt.Schema.PrimaryFields) == 0 {
		return false
	}
	return slices.ContainsFunc(uniqueKeys(stmt), func(key uniqueKey) bool {
		return !key.isPrimary(stmt.Schema) && slices.ContainsFunc(rewritten, func(column string) bool {
			return slices.Contains(key.columns, column) || mentions(key.where, column)
		})
	})
}

// mentions reports whether a partial index's conditions may involve a column.
// A wrong yes costs only the look-up.
func mentions(conditions []clause.Expression, column string) bool {
	return len(conditions) > 0 && strings.Contains(fmt.Sprint(conditions), column)
}

// pinnedSearches returns searches, by primary key, for the stored rows that the
// absent rows were about to meet.
//
// It leaves out a stored row that several rows may have met. The first changed
// it, so the others may really have met a row that this statement inserted.
func (u *upsert) pinnedSearches(stmt *gorm.Statement, absent []int) []search {
	identity := func(m match) string { return fmt.Sprintf("%#v", m.keys) }
	metBy, shared := map[string]int{}, map[string]bool{}
	for i, matches := range u.pinned {
		if _, isAbsent := slices.BinarySearch(absent, i); !isAbsent && u.newKeyField(i) >= 0 {
			continue // it was inserted
		}
		for _, m := range matches {
			stored := identity(m)
			if other, met := metBy[stored]; met && other != i {
				shared[stored] = true
			}
			metBy[stored] = i
		}
	}
	var searches []search
	for _, i := range absent {
		if slices.ContainsFunc(u.pinned[i], func(m match) bool { return shared[identity(m)] }) {
			continue
		}
		for _, m := range u.pinned[i] {
			searches = append(searches, search{row: i, primary: m.primary, where: equalTo(stmt.Schema.PrimaryFields, m.keys)})
		}
	}
	return searches
}

// begin opens a transaction to hold the plugin's locks, unless the statement is in one
// already. It reports whether the statement is in one now.
func (u *upsert) begin(stmt *gorm.Statement) (bool, error) {
	if _, open := stmt.ConnPool.(gorm.TxCommitter); open {
		return true, nil
	}
	tx := stmt.Begin() // as is needed under SkipDefaultTransaction
	switch {
	case errors.Is(tx.Error, gorm.ErrInvalidTransaction): // this kind of pool has none
		return false, nil
	case tx.Error != nil:
		return false, tx.Error
	}
	u.outer, stmt.ConnPool = stmt.ConnPool, tx.Statement.ConnPool
	return true, nil
}

// end commits the transaction that begin opened, or rolls it back after an error.
func (u *upsert) end(db *gorm.DB) {
	if u.outer == nil {
		return
	}
	if db.Error == nil {
		db.Commit()
	} else {
		db.Rollback()
	}
	db.Statement.ConnPool = u.outer
}
