package gormplugin

import (
	"database/sql"
	"errors"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/keywright/keywright/gormplugin/internal/check"
	"github.com/keywright/keywright/internal/gormkey"
)

// checkAtFirstUse has each model's table checked before its first statement, and
// before GORM begins a transaction for that. A create is checked by assign.
func (p *Plugin) checkAtFirstUse(db *gorm.DB) error {
	p.checker.Store(&check.Plugin{Model: p.describe, Bridged: p.bridge().Has, Rival: p.rival, Snowflakes: p.snowflakes})
	const before, after = "keywright:first_use", "keywright:after_use"
	read := func(db *gorm.DB) { _ = db.AddError(p.admit(db, check.Read)) }
	change := func(db *gorm.DB) { _ = db.AddError(p.admit(db, check.Change)) }
	on, update, remove := db.Callback(), "gorm:begin_transaction", "gorm:begin_transaction"
	if on.Update().Get(update) == nil { // SkipDefaultTransaction is set
		update, remove = "gorm:setup_reflect_value", "gorm:before_delete"
	}
	return errors.Join(
		on.Query().Before("gorm:query").Register(before, read),
		on.Row().Before("gorm:row").Register(before, p.admitRow),
		on.Update().Before(update).Register(before, change),
		on.Delete().Before(remove).Register(before, change),
		on.Create().Register(after, p.afterUse),
		on.Query().Register(after, p.afterUse),
		on.Row().Register(after, p.afterUse),
		on.Update().Register(after, p.afterUse),
		on.Delete().Register(after, p.afterUse),
	)
}

func (p *Plugin) admit(db *gorm.DB, use check.Use) error {
	if !applies(db) || db.DryRun {
		return nil
	}
	gate := p.model(db.Statement.Schema).gate
	if gate == nil {
		return nil
	}
	sure, err := gate.Admit(p.checker.Load(), db.Statement, use)
	if !sure {
		p.unsure.Store(true)
	}
	return err
}

// admitRow fails Row through a value that cannot be bound. After an error on
// the statement, GORM would return a nil row.
func (p *Plugin) admitRow(db *gorm.DB) {
	if err := p.admit(db, check.Read); err != nil {
		db.Statement.AddClause(clause.Where{Exprs: []clause.Expression{gorm.Expr("'' = ?", gormkey.Refusal{Err: err})}})
	}
}

func (p *Plugin) afterUse(db *gorm.DB) {
	stmt, err := db.Statement, db.Error
	if !p.unsure.Load() || stmt.Schema == nil || db.DryRun {
		return
	}
	if row, ok := stmt.Dest.(*sql.Row); ok && row != nil {
		err = row.Err()
	}
	if gate := p.model(stmt.Schema).gate; gate != nil && (err == nil || errors.Is(err, gorm.ErrRecordNotFound)) {
		gate.Worked(stmt)
	}
}
